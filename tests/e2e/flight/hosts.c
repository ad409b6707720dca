/* Flight recordings by `attach`, through ringtraced, and of .NET. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/dotnet/resident.h"
#include "e2e/flight/flying.h"
#include "e2e/service/recorded.h"
#include "support/files.h"

#define KEEP_ALL "--flight", "1m"
#define STRANGER RT_AS("59001")

static struct rt_flying start_untraced(void)
{
	return rt_fly_by(NULL, RT_ARGV(rt_program("flight.c"), "serve"));
}

static const char *only_id(void)
{
	json_object *listed = RT_ASK("ls");
	cr_assert_eq(rt_test_json_count(listed, "traces"), 1);
	return rt_test_json_string(rt_test_json_at(listed, "traces", 0), "id");
}

Test(flight_by_attach, it_saves_at_a_dump_a_trigger_and_a_kill)
{
	struct rt_flying flying = start_untraced();
	rt_expect_refusal(rt_test_run(rt_attach_command(rt_new_trace_path(), flying.pid,
							RT_ARGV("--when", "hnadle>5ms"))),
			  1, RT_ARGV("--when 'hnadle' matches no function", "'handle'"));
	struct rt_attached attached =
		rt_attach(flying.pid, RT_ARGV(KEEP_ALL, "--when", "handle>1ms"));
	rt_give_orders(&flying, "early 100\n");
	cr_expect_eq(rt_test_json_int(RT_ASK("dump", flying.name), "events"), 200);
	rt_give_orders(&flying, "handle 1 2000\nlate 100\n");
	rt_shoot_down(&flying);
	cr_assert_eq(rt_test_finish(attached.ringtrace).status, 0);
	RT_EXPECT_TEXT(rt_window_reasons(attached.trace), "dump trigger:handle crash\n");
	RT_EXPECT_TEXT(rt_merged_paths(attached.trace),
		       "serve 0\nserve;early 100\nserve;handle 1\nserve;late 100\n");
}

static pid_t other_thread(pid_t pid)
{
	glob_t threads;
	cr_assert_eq(glob(rt_test_format("/proc/%d/task/*", pid), 0, NULL, &threads), 0);
	pid_t tid = pid;
	for (size_t i = 0; tid == pid && i < threads.gl_pathc; i++)
		tid = (pid_t)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);
	globfree(&threads);
	return tid;
}

Test(flight_by_attach, a_process_that_is_slow_to_die_has_crashed_all_the_same)
{
	struct rt_flying flying = start_untraced();
	struct rt_attached attached = rt_attach(flying.pid, RT_ARGV(KEEP_ALL));
	rt_give_orders(&flying, "early 100\n");
	/* It has not ended until we reap this thread, just as while gigabytes are being freed. */
	pid_t tid = other_thread(flying.pid);
	cr_assert_eq(ptrace(PTRACE_SEIZE, tid, NULL, NULL), 0);
	cr_assert(!kill(flying.pid, SIGKILL));
	/* Time for the recording to end too early. */
	usleep(300000);
	cr_assert_eq(waitpid(tid, NULL, __WALL), tid);
	cr_assert_eq(rt_test_finish(flying.process).signal, SIGKILL);
	cr_assert_eq(rt_test_finish(attached.ringtrace).status, 0);
	RT_EXPECT_TEXT(rt_window_reasons(attached.trace), "crash\n");
	RT_EXPECT_TEXT(rt_merged_paths(attached.trace), "serve 0\nserve;early 100\n");
}

Test(flight_by_attach, an_exit_or_an_exec_is_no_crash)
{
	for (const char *const *order = RT_ARGV("", "_exit\n", "exec\n"); *order; order++) {
		struct rt_flying flying = start_untraced();
		struct rt_attached attached = rt_attach(flying.pid, RT_ARGV(KEEP_ALL));
		rt_give_orders(&flying, "early 100\n");
		rt_test_send(flying.process, *order);
		rt_land(&flying);
		cr_assert_eq(rt_test_finish(attached.ringtrace).status, 0);
		RT_EXPECT_TEXT(rt_window_reasons(attached.trace), "");
	}
}

Test(flight_by_daemon, it_is_dumped_by_pid_or_id_and_saves_a_kill)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_flying flying =
		rt_fly_by(NULL, RT_ARGV(RT_RINGTRACE, "record", "--daemon", KEEP_ALL, "--when",
					"handle>1ms", "--", rt_program("flight.c"), "serve"));
	const char *id = only_id(), *copy = rt_new_trace_path();
	rt_give_orders(&flying, "early 1000000\n");
	RT_ASK("dump", id, "-o", copy);
	rt_expect_accounted(copy, flying.events);
	rt_expect_counts(copy, "early 1000000\n");
	RT_EXPECT_TEXT(rt_test_json_string(RT_ASK("dump", flying.name), "trace"), id);
	rt_expect_counts(id, "early 1000000\n");
	rt_give_orders(&flying, "handle 1 2000\n");
	rt_shoot_down(&flying);
	RT_EXPECT_TEXT(rt_window_reasons(id), "dump trigger:handle crash\n");
	rt_expect_accounted(id, flying.events);
	rt_expect_refusal(RT_RUN("dump", id), 1, RT_ARGV("has ended"));
	rt_daemon_stop(daemon, SIGTERM);
}

Test(flight_by_daemon, a_service_is_recorded_in_flight_from_its_start)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	const char *script =
		"set -a; eval \"$(\"$0\" env --flight 1m --when 'handle>1ms')\"; exec \"$@\"";
	struct rt_flying flying = rt_fly_by(
		NULL, RT_ARGV("sh", "-c", script, RT_RINGTRACE, rt_program("flight.c"), "serve"));
	rt_give_orders(&flying, "early 1000\nhandle 1 2000\n");
	rt_await_processes(1);
	rt_shoot_down(&flying);
	const char *id = rt_await_ended_trace(0);
	RT_EXPECT_TEXT(rt_window_reasons(id), "trigger:handle crash\n");
	rt_expect_counts(id, "early 1000\nhandle 1\n");
	rt_expect_accounted(id, flying.events);
	rt_daemon_stop(daemon, SIGTERM);
}

Test(flight_by_attach, several_processes_are_attached_to_at_once)
{
	struct rt_flying first = start_untraced(), second = start_untraced();
	const char *trace = rt_new_trace_path();
	rt_test_output(RT_ARGV(RT_RINGTRACE, "attach", "--for=10ms", "-o", trace, first.name,
			       second.name, first.name));
	cr_expect_eq(rt_test_json_count(rt_ask("info", trace, NULL), "processes"), 2);
	rt_land(&first);
	rt_land(&second);
}

Test(flight_by_daemon, its_memory_counts_against_the_user)
{
	struct rt_test_daemon *daemon = rt_daemon_start("max_mapped = 100M\n");
	rt_expect_refusal(RT_RUN("record", "--daemon", KEEP_ALL, "--", "true"), 125,
			  RT_ARGV("--flight-memory", "max_mapped"));
	rt_daemon_stop(daemon, SIGTERM);
}

Test(flight_access, another_user_can_dump_nothing)
{
	cr_assert_eq(geteuid(), 0, "this test needs root");
	cr_assert(!chmod(rt_test_scratch(), 0755));
	const char *ringtrace = rt_copy_binary(RT_RINGTRACE, "ringtrace");
	struct rt_flying local = rt_fly(RT_ARGV(KEEP_ALL));
	const char *recorder = rt_test_format("%d", rt_test_pid(local.process));
	rt_expect_refusal(rt_test_run(RT_ARGV(STRANGER, ringtrace, "dump", recorder)), 1,
			  RT_ARGV("only its owner and root"));
	rt_land(&local);
	RT_EXPECT_TEXT(rt_window_reasons(local.trace), "");

	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_flying stored =
		rt_fly_by(NULL, RT_ARGV(RT_RINGTRACE, "record", "--daemon", KEEP_ALL, "--",
					rt_program("flight.c"), "serve"));
	rt_expect_refusal(rt_test_run(RT_ARGV(STRANGER, ringtrace, "dump", only_id())), 1,
			  RT_ARGV("there is no trace"));
	rt_expect_refusal(rt_test_run(RT_ARGV(STRANGER, ringtrace, "dump", stored.name)), 1,
			  RT_ARGV("no recording of yours"));
	rt_land(&stored);
	RT_EXPECT_TEXT(rt_window_reasons(only_id()), "");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(flight_of_dotnet, a_slow_method_and_an_unhandled_exception_are_saved)
{
	RT_EACH_DOTNET (version) {
		const char *program =
			rt_dotnet_compile(version, "Flight", RT_ARGV("Flight.cs"), NULL);
		const char *const *options = RT_ARGV(KEEP_ALL, "--when", "Flight.Handle>1ms");
		const char *const *command =
			RT_ARGV("prlimit", "--core=0", rt_dotnet_host(version), program);
		RT_EXPECT_TEXT(rt_window_reasons(rt_record(options, command).trace),
			       "trigger:Flight.Handle\n");
		struct rt_recording crashed =
			rt_record(options, rt_test_join(command, RT_ARGV("fail")));
		cr_expect_eq(crashed.result.signal, SIGABRT);
		RT_EXPECT_TEXT(rt_window_reasons(crashed.trace), "trigger:Flight.Handle crash\n");
		RT_EXPECT_TEXT(
			rt_merged_paths(crashed.trace),
			"Flight.Main 1\nFlight.Main;Flight.Fail 1\nFlight.Main;Flight.Handle 1\n");
	}
}

Test(flight_of_dotnet, a_trigger_is_checked_and_fires_after_an_attach)
{
	struct rt_test_process *resident = rt_start_resident(RT_NEWEST_DOTNET);
	pid_t pid = rt_test_pid(resident);
	rt_expect_refusal(rt_test_run(rt_attach_command(rt_new_trace_path(), pid,
							RT_ARGV("--when", "Work.Smu>1us"))),
			  1, RT_ARGV("--when 'Work.Smu' matches no function", "'Work.Sum'"));
	struct rt_attached attached = rt_attach(pid, RT_ARGV("--when", "Work.Sum>1us"));
	rt_order(resident, "Sum");
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	cr_assert_eq(rt_test_finish(attached.ringtrace).status, 0);
	RT_EXPECT_TEXT(rt_window_reasons(attached.trace), "trigger:Work.Sum\n");
	rt_end_resident(resident);
}
