/* ls, fetch, rm and status on the local socket, and clients that break the rules. */
#include <signal.h>
#include <sys/socket.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"
#include "e2e/service/raw.h"
#include "e2e/service/shelf.h"
#include "serve/wire/client.h"
#include "support/files.h"

static struct rt_test_daemon *service;

static const char *start_with_sample(const char *sample)
{
	struct rt_shelf *shelf = rt_shelf_open(service);
	const char *id = rt_shelve_copy(shelf, rt_own_self(), sample);
	rt_shelf_close(shelf);
	rt_daemon_launch(service);
	return id;
}

static void expect_a_whole_round(const char *loop)
{
	const char *sample = rt_sample_trace(), *id = start_with_sample(sample);
	json_object *status = RT_ASK("status");
	RT_EXPECT_TEXT(rt_test_json_string(status, "loop"), loop);
	cr_expect_eq(rt_test_json_int(rt_test_json_at(status, "use", 0), "traces"), 1);
	json_object *listed = RT_ASK("ls");
	RT_EXPECT_TEXT(rt_listed(listed, "id"), rt_test_format("%s\n", id));
	cr_expect_eq(rt_test_json_int(rt_test_json_at(listed, "traces", 0), "bytes"),
		     strtol(rt_test_shell("cat '%s'/* | wc -c", sample).out, NULL, 10));

	const char *copy = rt_test_path("copy");
	struct rt_test_result fetched = RT_RUN("fetch", id, "-o", copy);
	cr_expect(fetched.status == 0 && !strchr(fetched.err, '\r'), "%s", fetched.err);
	rt_test_output(RT_ARGV("diff", "-r", sample, copy));
	rt_expect_refusal(RT_RUN("fetch", id, "-o", copy), 1, RT_ARGV("already exists", "--force"));
	cr_expect_eq(RT_RUN("fetch", id, "-o", copy, "--force").status, 0);

	cr_expect_eq(RT_RUN("rm", id).status, 0);
	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls"), "id"), "");
	RT_EXPECT_TEXT(rt_names_in(service->store), "control\nlock\n");
	RT_EXPECT_CONTAINS(rt_daemon_log(service), rt_test_format("<5>deleted the trace %s", id));
	rt_expect_refusal(RT_RUN("fetch", id), 1, RT_ARGV("there is no trace"));
	rt_daemon_stop(service, SIGTERM);
}

Test(requests, a_trace_is_listed_fetched_and_removed)
{
	service = rt_daemon_prepare("");
	/* Where the host itself denies io_uring, there is only the other loop to test. */
	struct rt_loop *loop;
	RT_MUST_WORK(rt_loop_new(&loop));
	const char *kind = rt_loop_kind(loop);
	rt_loop_free(loop);
	expect_a_whole_round(kind);
}

static const char *const *without_io_uring(void)
{
	return rt_test_join(RT_ARGV(rt_compile(&rt_hookless_toolchain, "deny_io_uring.c", NULL)),
			    NULL);
}

Test(requests, a_host_may_deny_io_uring)
{
	service = rt_daemon_prepare("");
	service->wrapper = without_io_uring();
	expect_a_whole_round("epoll");
}

Test(requests, the_reading_commands_take_an_id_and_leave_no_copy)
{
	service = rt_daemon_prepare("");
	const char *sample = rt_sample_trace(), *id = start_with_sample(sample);
	for (const char *const *command = RT_ARGV("report", "tree"); *command; command++)
		RT_EXPECT_TEXT(RT_RUN(*command, id).out,
			       rt_test_output(RT_ARGV(RT_RINGTRACE, *command, sample)));
	RT_EXPECT_TEXT(rt_names_in(rt_test_path("tmp")), "");

	/* The copy outlives a reader that is killed only for as long as its removal takes. */
	struct rt_test_process *reader =
		rt_test_start(RT_ARGV(RT_RINGTRACE, "replay", "--all", id));
	rt_test_read_line(reader);
	cr_expect_str_neq(rt_names_in(rt_test_path("tmp")), "");
	kill(-rt_test_pid(reader), SIGKILL);
	rt_test_finish(reader);
	rt_test_output(RT_ARGV("sh", "-c", "while [ -n \"$(ls -A \"$TMPDIR\")\" ]; do :; done"));
}

Test(requests, fetch_shows_progress_on_a_terminal)
{
	service = rt_daemon_prepare("");
	const char *id = start_with_sample(rt_sample_trace());
	const char *line =
		rt_test_format("'%s' fetch %s -o '%s'", RT_RINGTRACE, id, rt_test_path("copy"));
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV("script", "-qec", line, "/dev/null")),
			   rt_test_format("\rfetching %s: ", id));
}

Test(requests, long_lists_come_whole_and_commands_stay_text)
{
	service = rt_daemon_prepare("");
	struct rt_shelf *shelf = rt_shelf_open(service);
	struct rt_stored_trace *wide = rt_shelf_begin(shelf, rt_own_self(), "make\033[2J\xff");
	const char *id = rt_test_format("%s", rt_stored_id(wide));
	for (int i = 0; i < 10050; i++)
		rt_store_settle(shelf->store, wide, rt_shelf_write(shelf, wide, i, 0, "x", 1));
	rt_store_end(shelf->store, wide);
	char *ids = rt_test_keep(malloc(1051 * (strlen(id) + 1) + 1));
	char *end = ids + sprintf(ids, "%s\n", id);
	for (int i = 0; i < 1050; i++)
		end += sprintf(end, "%s\n", rt_shelve_zeros(shelf, rt_own_self(), "cc", 1));
	rt_shelf_close(shelf);
	rt_daemon_launch(service);

	RT_EXPECT_TEXT(rt_listed(RT_ASK("ls"), "id"), ids);
	RT_EXPECT_CONTAINS(RT_RUN("ls").out, "make\\x1b[2J\\xff\n");
	cr_expect_eq(rt_test_json_int(RT_ASK("fetch", id, "-o", rt_test_path("copy")), "bytes"),
		     10050);
}

static int send_bytes(const void *bytes, size_t size)
{
	int fd = rt_raw_connect(service->socket);
	cr_assert(send(fd, bytes, size, 0) == (ssize_t)size);
	return fd;
}

Test(requests, a_bad_request_gets_an_error_and_a_closed_connection)
{
	service = rt_daemon_start("");
	rt_expect_hang_up(send_bytes("\3\0\0\0\xff\xff\xff", 7), "not a well-formed Request");
	rt_expect_hang_up(send_bytes("\1\0\4\0", 4), "262145 bytes is past the limit");
	rt_expect_hang_up(send_bytes("\0\0\0\0", 4), "version 0");
	rt_expect_hang_up(send_bytes("\4\0\0\0\x08\x02\x12\0", 8), "version 2");
	rt_expect_hang_up(send_bytes("\5\0\0\0\x08\x01\xfa\x07\0", 9),
			  "does not know this request");
	for (size_t size = 1; size < 8; size++) {
		int fd = send_bytes("\4\0\0\0\x08\x01\x12\0", size);
		shutdown(fd, SHUT_WR);
		rt_expect_hang_up(fd, "cut short");
	}
	cr_expect_eq(RT_RUN("status").status, 0);
	rt_daemon_stop(service, SIGTERM);
}

static int ask_to_read(const char *id, const char *name)
{
	Rt__ReadRequest read = RT__READ_REQUEST__INIT;
	read.id = (char *)id;
	read.name = (char *)name;
	read.size = UINT64_MAX;
	Rt__Request *request = RT_REQUEST(READ, read, &read);
	request->version = RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT;
	int fd = rt_raw_connect(service->socket);
	rt_raw_send(fd, &request->base);
	return fd;
}

Test(requests, only_the_files_of_a_trace_can_be_read)
{
	service = rt_daemon_prepare("");
	const char *id = start_with_sample(rt_sample_trace());
	const char *roundabout = rt_test_format("../%s/1.0.rtrace", id);
	for (const char *const *name = RT_ARGV("owner", "../lock", "", roundabout); *name; name++) {
		int fd = ask_to_read(id, *name);
		shutdown(fd, SHUT_WR);
		rt_expect_hang_up(fd, "is not a file of a trace");
	}
}

static void expect_stallers_to_hold_up_nobody(void)
{
	struct rt_shelf *shelf = rt_shelf_open(service);
	const char *id = rt_shelve_zeros(shelf, rt_own_self(), "big", 16 << 20);
	rt_shelf_close(shelf);
	rt_daemon_launch(service);
	int silent = rt_raw_connect(service->socket), half = send_bytes("\4\0\0\0\x08", 5);
	int deaf = ask_to_read(id, "recording");
	cr_expect_eq(rt_test_json_int(RT_ASK("fetch", id, "-o", rt_test_path("copy")), "bytes"),
		     16 << 20);
	close(deaf);
	cr_assert(send(half, "\x01\x12\0", 3, 0) == 3);
	const Rt__Response *late = rt_raw_receive(half, &rt__response__descriptor);
	cr_expect(late && late->kind_case == RT__RESPONSE__KIND_LIST && late->list->n_traces == 1);
	close(silent);

	rt_test_write_text(service->config, "client_timeout = 50ms\n");
	rt_daemon_reload(service);
	rt_expect_hang_up(rt_raw_connect(service->socket), "no whole request came within 50.0 ms");
	rt_expect_hang_up(send_bytes("\4\0\0\0\x08", 5), "no whole request");
	rt_daemon_stop(service, SIGTERM);
}

Test(requests, clients_that_stall_hold_up_nobody_and_time_out)
{
	service = rt_daemon_prepare("client_timeout = 1h\n");
	expect_stallers_to_hold_up_nobody();
}

Test(requests, nor_do_they_without_io_uring)
{
	service = rt_daemon_prepare("client_timeout = 1h\n");
	service->wrapper = without_io_uring();
	expect_stallers_to_hold_up_nobody();
}

Test(requests, a_user_has_only_so_many_connections)
{
	service = rt_daemon_start("max_connections = 2\n");
	int first = rt_raw_connect(service->socket);
	rt_raw_connect(service->socket);
	rt_expect_refusal(RT_RUN("ls"), 1, RT_ARGV("2 connections open", "max_connections"));
	cr_assert(send(first, "\0\0\0\0", 4, 0) == 4);
	rt_expect_hang_up(first, "version 0");
	cr_expect_eq(RT_RUN("ls").status, 0);
}

Test(requests, with_no_daemon_the_commands_say_where_they_looked)
{
	service = rt_daemon_prepare("");
	rt_expect_refusal(RT_RUN("ls"), 1, RT_ARGV(service->socket, "RINGTRACE_SOCKET"));
	rt_expect_refusal(RT_RUN("report", "20270102-093000-123456"), 1, RT_ARGV(service->socket));
	RT_EXPECT_TEXT(rt_names_in(rt_test_path("tmp")), "");
}
