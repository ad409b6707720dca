/* Those limits of ringtraced that ../service does not try. */
#include <signal.h>
#include <stdio.h>

#include "e2e/limits/capped.h"
#include "e2e/service/raw.h"
#include "e2e/service/recorded.h"
#include "e2e/service/shelf.h"
#include "proto/handshake.h"
#include "serve/connection.h"
#include "serve/wire/names.h"
#include "support/files.h"

static struct rt_test_result record_18_mb_of_names(const char *config)
{
	rt_daemon_start(config);
	const char *program = rt_program_of_many_functions(2250, rt_test_format("f%08000d", 0));
	return rt_test_run(rt_daemon_record_command(NULL, RT_ARGV(program)));
}

Test(limits, a_program_whose_names_outgrow_a_segment_loses_nothing)
{
	cr_expect_eq(record_18_mb_of_names(RT_SHORT_GRACE "quota = 1G\nkeep_free = 0\n").status, 0);
	json_object *info = rt_ask("info", rt_await_ended_trace(0), NULL);
	cr_expect_eq(rt_test_json_int(info, "events"), 4L * 2250);
}

Test(limits, names_past_a_quarter_of_the_quota_cost_counted_events_and_the_way_out_is_named)
{
	struct rt_test_result result = record_18_mb_of_names(RT_SHORT_GRACE "quota = 40M\n");
	RT_EXPECT_CONTAINS(result.err, "choose fewer functions or have 'quota' raised");
	json_object *info = rt_ask("info", rt_await_ended_trace(0), NULL);
	cr_expect_eq(rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events") +
			     rt_test_json_int(info, "expired_events"),
		     4L * 2250);
}

Test(limits, a_stored_command_past_the_limit_ends_in_dots)
{
	rt_daemon_start(RT_SHORT_GRACE);
	rt_test_output(rt_daemon_record_command(
		NULL, RT_ARGV("true", "kept", rt_test_format("%032768d", 0))));
	json_object *info = rt_ask("info", rt_await_ended_trace(0), NULL);
	RT_EXPECT_TEXT(json_object_to_json_string(rt_test_json_field(info, "command")),
		       "[ \"true\", \"kept\", \"...\" ]");
}

/* A traced shell starts a traced program, with so many shells between that are not traced. */
static size_t recordings_of_descent(const char *shells)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "if [ \"$2\" = 0 ]; then LD_PRELOAD=$agent \"$1\" serves 1; "
			     "else agent=${agent-$LD_PRELOAD} LD_PRELOAD= "
			     "sh -c \"$0\" \"$0\" \"$1\" $(($2 - 1)); fi; :";
	struct rt_test_process *service = rt_start_waiting(rt_service_command(
		RT_ARGV("sh", "-c", script, script, rt_program("lives.c"), shells)));
	json_object *status = rt_await_processes(2);
	rt_test_finish(service);
	return rt_test_json_count(status, "recordings");
}

Test(limits, a_process_with_the_most_untraced_ancestors_joins_the_recording)
{
	cr_expect_eq(recordings_of_descent("16"), 1);
}

Test(limits, a_process_with_more_untraced_ancestors_begins_a_recording)
{
	cr_expect_eq(recordings_of_descent("17"), 2);
}

Test(limits, processes_past_those_that_wait_for_a_collector_run_and_are_counted)
{
	const struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "echo waiting; read -r _; "
			     "for _ in {1..700}; do \"$0\" >/dev/null || exit; done; echo waiting";
	struct rt_test_process *service = rt_start_waiting(
		rt_service_command(RT_ARGV("bash", "-c", script, rt_program("plain.c"))));
	const pid_t collector = rt_collector_pid(daemon, rt_await_trace(0));
	cr_assert(!kill(collector, SIGSTOP));
	rt_prompt(service);
	cr_assert(!kill(collector, SIGCONT));
	cr_expect_eq(rt_test_finish(service).status, 0);
	const long stored =
		(long)rt_test_json_count(RT_ASK("info", rt_await_ended_trace(0)), "processes");
	const long refused = rt_test_json_int(RT_ASK("status"), "refused_processes");
	/* A child is one process until its exec, and another after. */
	cr_expect(refused > 0 && refused + stored == 1 + 2 * 700, "%ld refused, %ld stored",
		  refused, stored);
	RT_EXPECT_CONTAINS(rt_daemon_log(daemon), "does not keep up");
}

Test(limits, status_says_when_it_has_more_rows_than_it_shows)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	struct rt_shelf *shelf = rt_shelf_open(daemon);
	for (uid_t user = 100000; user <= 104000; user++)
		rt_shelve_zeros(shelf, (struct rt_owner){.uid = user}, "make", 1);
	rt_shelf_close(shelf);
	rt_daemon_launch(daemon);
	RT_EXPECT_CONTAINS(RT_RUN("status").err, "at most 4,000 users");
}

static void send_page(int fd, const Rt__Request *request, long *sent)
{
	enum {
		PAGE = 10000
	};
	static Rt__StoredFile rows[PAGE], *pointers[PAGE];
	static char names[PAGE][32];
	Rt__StoredTrace trace = RT__STORED_TRACE__INIT, *only = &trace;
	Rt__ListResponse list = RT__LIST_RESPONSE__INIT;
	Rt__FilesResponse files = RT__FILES_RESPONSE__INIT;
	list.traces = &only;
	list.n_traces = list.more = files.more = 1;
	files.trace = &trace;
	files.files = pointers;
	for (; request->kind_case == RT__REQUEST__KIND_FILES && files.n_files < PAGE;
	     files.n_files++) {
		Rt__StoredFile *row = pointers[files.n_files] = &rows[files.n_files];
		rt__stored_file__init(row);
		row->name = names[files.n_files];
		snprintf(row->name, sizeof(*names), "1.%ld.rtrace", ++*sent);
	}
	rt_raw_send(fd, files.n_files ? &RT_RESPONSE(FILES, files, &files)->base
				      : &RT_RESPONSE(LIST, list, &list)->base);
}

static struct rt_test_result ask_endless_daemon(const char *const *words)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(rt_daemon_prepare("")->socket, &address);
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	cr_assert(!bind(listener, (struct sockaddr *)&address, length) && !listen(listener, 1));
	struct rt_test_process *client = rt_test_start(
		rt_test_join(RT_ARGV("prlimit", "--as=268435456", "--cpu=5", RT_RINGTRACE), words));
	int fd = accept(listener, NULL, NULL);
	long sent = 0;
	for (const Rt__Request *request; (request = rt_raw_receive(fd, &rt__request__descriptor));)
		send_page(fd, request, &sent);
	return rt_test_finish(client);
}

Test(limits, an_endless_list_of_traces_is_refused)
{
	rt_expect_refusal(ask_endless_daemon(RT_ARGV("ls")), 1, RT_ARGV("the limit of 1000 pages"));
}

Test(limits, an_endless_list_of_files_is_refused)
{
	rt_expect_refusal(
		ask_endless_daemon(RT_ARGV("fetch", RT_EXAMPLE_ID, "-o", rt_test_path("copy"))), 1,
		RT_ARGV("more than 1048576 files"));
}

static struct rt_test_result check(const char *config)
{
	return rt_run_capped(RT_ARGV(RT_RINGTRACED, "--check", "--config", config));
}

static void list_keys(int count)
{
	rt_test_shell("seq -f 'root %%064.0f' %d > '%s'", count, rt_test_path("keys"));
}

Test(limits, the_largest_list_of_keys_is_read_and_an_endless_file_is_refused)
{
	const char *config = rt_daemon_prepare("")->config;
	const int most = (1 << 20) / (int)(sizeof("root ") + 64);
	list_keys(most);
	RT_EXPECT_CONTAINS(check(config).out, rt_test_format("keys enrolled: %d\n", most));
	list_keys(most + 1);
	rt_expect_refusal(check(config), 1, RT_ARGV("keys is larger than the limit of 1 MiB"));
	rt_expect_refusal(check("/dev/zero"), 1, RT_ARGV("larger than the limit of 1 MiB"));
}
