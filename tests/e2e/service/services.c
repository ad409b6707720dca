/* A program that starts with what `ringtrace env` prints is traced from its start. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/harness/tree.h"
#include "e2e/service/recorded.h"
#include "support/dotnet.h"
#include "support/files.h"

static const char *const *server(const char *calls)
{
	return rt_service_command(RT_ARGV(rt_program("lives.c"), "serves", calls));
}

Test(services, each_process_tree_is_one_recording_with_all_its_names)
{
	rt_daemon_start(RT_SHORT_GRACE);
	struct rt_test_process *other = rt_start_waiting(server("10"));
	const char *script = "for i in 1 2 3 4 5 6 7 8; do cp \"$0\" \"$1$i\"; "
			     "(\"$1$i\"; rm \"$1$i\") & done; wait";
	rt_test_output(rt_service_command(
		RT_ARGV("sh", "-c", script, rt_program("plain.c"), rt_test_path("copy"))));
	rt_prompt(other);
	rt_test_finish(other);
	rt_expect_counts(rt_await_ended_trace(0), "leaf 10\n");
	long squares = 0;
	RT_JSON_EACH (row, RT_ASK("report", rt_await_ended_trace(1)), "functions") {
		if (!strcmp(rt_test_json_string(row, "name"), "square"))
			squares += rt_test_json_int(row, "calls");
	}
	cr_expect_eq(squares, 16);
	cr_expect_eq(rt_test_json_count(RT_ASK("ls"), "traces"), 2);
}

Test(services, a_service_that_forks_into_the_background_stays_one_recording)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *const *program = RT_ARGV(rt_program("processes.c"), "double_fork");
	rt_test_run(rt_service_command(program));
	RT_EXPECT_TEXT(rt_tree_text(rt_await_ended_trace(0)),
		       rt_tree_text(rt_record(NULL, program).trace));
}

Test(services, a_dotnet_service_is_traced)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *hello = rt_dotnet_compile(RT_NEWEST_DOTNET, "Hello", RT_ARGV("Hello.cs"), NULL);
	RT_EXPECT_TEXT(rt_test_output(rt_service_command(
			       RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), hello))),
		       "25\n");
	json_object *square =
		rt_function(RT_ASK("report", rt_await_ended_trace(0)), "Hello.Square");
	cr_expect_eq(rt_test_json_int(square, "calls"), 2);
	RT_EXPECT_CONTAINS(rt_test_json_string(square, "file"), "Hello.cs");
}

Test(services, a_service_that_starts_while_the_daemon_is_down_runs_untraced)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	struct rt_test_process *service = rt_start_waiting(server("3000000"));
	rt_daemon_launch(daemon);
	rt_prompt(service);
	struct rt_test_result result = rt_test_finish(service);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_TEXT(result.err, "");
	cr_expect_eq(rt_test_json_count(RT_ASK("ls"), "traces"), 0);
}

Test(services, a_service_outruns_a_stopped_collector_and_the_loss_is_counted)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	struct rt_test_process *service = rt_start_waiting(server("1500000"));
	rt_await_processes(1);
	pid_t collector = rt_collector_pid(daemon, rt_await_trace(0));
	cr_assert(!kill(collector, SIGSTOP));
	rt_prompt(service);
	cr_assert(!kill(collector, SIGCONT));
	rt_test_finish(service);
	json_object *info = RT_ASK("info", rt_await_ended_trace(0));
	cr_expect_gt(rt_test_json_int(info, "lost_events"), 0);
	cr_expect_eq(rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events"),
		     2 + 2 * 1500000);
}

Test(services, a_new_daemon_sends_a_services_children_to_the_same_recording)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "while read -r line; do \"$0\" >/dev/null; echo waiting; done";
	struct rt_test_process *service = rt_test_start(
		rt_service_command(RT_ARGV("sh", "-c", script, rt_program("plain.c"))));
	rt_prompt(service);
	rt_daemon_stop(daemon, SIGTERM);
	rt_daemon_launch(daemon);
	rt_prompt(service);
	rt_test_finish(service);
	RT_EXPECT_TEXT(rt_tree_text(rt_await_ended_trace(0)),
		       RT_PLAIN_TREE "-- process\n" RT_PLAIN_TREE);
	cr_expect_eq(rt_test_json_count(RT_ASK("ls"), "traces"), 1);
}

Test(services, a_quiet_services_old_calls_expire_and_the_rest_still_opens)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "max_age = 2s\n");
	struct rt_test_process *service = rt_start_waiting(server("10"));
	rt_prompt(service);
	rt_daemon_await_log(daemon, "deleted 1.0.rtrace");
	rt_test_write_text(daemon->config, RT_SHORT_GRACE);
	rt_daemon_reload(daemon);
	rt_prompt(service);
	rt_test_finish(service);
	json_object *info = RT_ASK("info", rt_await_ended_trace(0));
	long expired = rt_test_json_int(info, "expired_events");
	cr_expect(expired > 0 && expired <= 21);
	cr_expect_eq(rt_test_json_int(info, "events") + expired, 42);
	cr_expect_eq(rt_test_json_int(info, "lost_events"), 0);
}

Test(services, the_environment_is_quoted_and_has_nothing_of_the_callers)
{
	const char *socket = rt_test_path("a \"b\" $c `d` \\e");
	setenv("RINGTRACE_SOCKET", socket, 1);
	setenv("RINGTRACE_CHOICE", "planted", 1);
	RT_EXPECT_TEXT(rt_test_output(rt_service_command(RT_ARGV("printenv", "RINGTRACE_SOCKET"))),
		       rt_test_format("%s\n", socket));
	json_object *variables = RT_ASK("env");
	RT_EXPECT_TEXT(rt_test_json_string(variables, "RINGTRACE_SOCKET"), socket);
	RT_EXPECT_CONTAINS(rt_test_json_string(variables, "RINGTRACE_SETTINGS"), "wait=0");
	/* An agent whose path has a space is found through LD_LIBRARY_PATH. */
	bool has_space = strchr(rt_test_json_string(variables, "CORECLR_PROFILER_PATH"), ' ');
	cr_expect_eq(json_object_object_length(variables), 7 + has_space);
}
