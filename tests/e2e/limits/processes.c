/* The limits on one traced process, and on one recording. */
#include <sys/socket.h>
#include <unistd.h>

#include "e2e/attach/attaching.h"
#include "e2e/limits/capped.h"
#include "proto/handshake.h"
#include "support/files.h"
#include "trace/format.h"

/* The ring is a file, so these lower its limits to a 64th or less, and to the least. */
#define SMALL_RING "prlimit", "--fsize=10000000"
#define SMALLEST_RING "prlimit", "--fsize=300000"
#define RAISE_ULIMIT \
	"; raise its limits on memory and file size (ulimit -v, -f), which lowered this one\n"

static void expect_events(struct rt_recording recording, long stored, long lost)
{
	cr_assert(recording.result.status == 0, "%s", recording.result.err);
	json_object *info = rt_ask("info", recording.trace, NULL);
	RT_EXPECT_TEXT(rt_test_format("%ld stored, %ld lost", rt_test_json_int(info, "events"),
				      rt_test_json_int(rt_test_json_field(info, "lost_by_cause"),
						       "limit")),
		       rt_test_format("%ld stored, %ld lost", stored, lost));
}

Test(limits, threads_past_the_limit_are_counted_and_it_is_named)
{
	const char *program = rt_program("limits.c");
	struct rt_recording at =
		rt_record_capped(NULL, RT_ARGV(SMALL_RING, program, "threads", "512"));
	expect_events(at, 2L * 512, 0);
	RT_EXPECT_TEXT(rt_notices_of(at.trace), "");
	struct rt_recording past =
		rt_record_capped(NULL, RT_ARGV(SMALL_RING, program, "threads", "515"));
	expect_events(past, 2L * 512, 2L * 3);
	RT_EXPECT_TEXT(rt_notices_of(past.trace),
		       "'limits' passed the limit of 512 threads at once, "
		       "so later threads' calls are lost" RAISE_ULIMIT);
}

/* A look at every slot for each would pass the cap on CPU time, at the size that RT_SOAK takes. */
Test(limits, thousands_of_threads_past_the_limit_do_not_hold_the_program_up)
{
	const char *program = rt_program("limits.c");
	if (getenv("RT_SOAK"))
		expect_events(rt_record_capped(NULL, RT_ARGV(program, "threads", "20000")),
			      2L * 16384, 2L * (20000 - 16384));
	else
		expect_events(
			rt_record_capped(NULL, RT_ARGV(SMALL_RING, program, "threads", "2512")),
			2L * 512, 2L * 2000);
}

Test(limits, calls_at_sites_past_the_limit_are_counted_and_it_is_named)
{
	const char *program = rt_program_of_many_functions(20000, "shop_cart");
	struct rt_recording past = rt_record_capped(NULL, RT_ARGV(SMALL_RING, program));
	json_object *report = rt_ask("report", past.trace, NULL);
	long stored = rt_test_json_int(report, "events");
	expect_events(past, stored, 4L * 20000 - stored);
	cr_expect_eq(rt_test_json_int(rt_function(report, "shop_cart8000"), "calls"), 2);
	RT_EXPECT_TEXT(
		rt_notices_of(past.trace),
		"'many_functions' passed the limit of 16,383 hook sites, so later functions' "
		"calls are lost" RAISE_ULIMIT);
}

Test(limits, calls_past_the_greatest_depth_are_counted_and_it_is_named)
{
	const char *program = rt_program("limits.c");
	struct rt_recording at = rt_record_capped(NULL, RT_ARGV(program, "depth", "2096895"));
	RT_EXPECT_TEXT(rt_notices_of(at.trace), "");
	struct rt_recording past = rt_record_capped(NULL, RT_ARGV(program, "depth", "2097200"));
	rt_expect_counts(past.trace, past.result.out);
	RT_EXPECT_CONTAINS(past.result.err, "'limits' passed the limit of 2,096,896 nested calls");
}

Test(limits, fibers_past_the_limit_on_suspended_frames_keep_their_counts)
{
	struct rt_recording past =
		rt_record_capped(NULL, RT_ARGV(rt_program("limits.c"), "fibers", "1060", "1000"));
	rt_expect_counts(past.trace, past.result.out);
	expect_events(past, 2L * 1060 * 1000 + 2, 0);
}

static const char *const *copies_of_library(const struct rt_toolchain *toolchain, const char *flag,
					    int count)
{
	size_t size;
	const char *library =
		rt_test_read_file(rt_compile(toolchain, "plugin.c",
					     RT_ARGV("-shared", "-fPIC", "-DNAME=inner", flag)),
				  &size);
	const char *const *paths = rt_numbered_words(NULL, rt_test_path("plugin"), count);
	for (const char *const *path = paths; *path; path++)
		rt_test_write_file(*path, library, size);
	return paths;
}

/* The command that loads them. */
static const char *const *load_copies(const struct rt_toolchain *toolchain, const char *flag,
				      int count)
{
	return rt_test_join(RT_ARGV(rt_program("limits.c"), "libraries"),
			    copies_of_library(toolchain, flag, count));
}

Test(limits, modules_past_the_limit_are_recorded_by_address_and_it_is_named)
{
	/* In full, it passes the limit on those that are loaded at once. */
	const int count = rt_soak_count(70, 8200);
	const char *const *command = load_copies(rt_usual_toolchain, "-g", count);
	struct rt_recording past = rt_record_capped(
		NULL, count == 70 ? rt_test_join(RT_ARGV(SMALLEST_RING), command) : command);
	expect_events(past, 2 + 8L * count, 0);
	RT_EXPECT_CONTAINS(rt_notices_of(past.trace), "passed the limit on modules, so later "
						      "modules' functions are named by address");
}

static struct rt_recording record_with_100_descriptors(int modules)
{
	const char *trace = rt_new_trace_path();
	const char *const *command = rt_record_command(
		trace, RT_ARGV("--no-waits"), load_copies(rt_usual_toolchain, "-g", modules));
	return (struct rt_recording){
		trace, rt_test_run(rt_test_join(RT_ARGV("prlimit", "--nofile=100"), command))};
}

Test(limits, a_module_takes_one_descriptor_and_none_is_needed_for_its_events)
{
	RT_EXPECT_TEXT(rt_notices_of(record_with_100_descriptors(70).trace), "");
	struct rt_recording past = record_with_100_descriptors(110);
	expect_events(past, 2 + 8L * 110, 0);
	RT_EXPECT_CONTAINS(rt_notices_of(past.trace), "ulimit -H -n");
}

Test(limits, past_the_limit_on_stacks_the_nearest_caller_is_kept_and_it_is_named)
{
	/* Each has over 990 frames of its own, and each of those is the end of a stack. */
	const int count = rt_soak_count(11, 1100);
	struct rt_recording recording = rt_record_capped(
		RT_ARGV("--stack", "leaf"),
		RT_ARGV(rt_program("limits.c"), "stacks", rt_test_format("%d", count), "1000"));
	rt_expect_counts(recording.trace, recording.result.out);
	RT_EXPECT_TEXT(rt_notices_of(recording.trace),
		       count == 11
			       ? ""
			       : "a process passed the limit of 1,048,576 different stacks, so "
				 "from then on only the nearest caller was stored; give --stack "
				 "fewer functions\n");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "tree", recording.trace, "leaf",
						  "--callers", "--depth", "3")),
			   rt_test_format(" %s  └ wind  at ", count == 11 ? "11" : "1,100"));
}

Test(limits, modules_past_the_limit_on_patching_run_as_they_are_and_it_is_named)
{
	struct rt_recording past = rt_record_capped(
		RT_ARGV("--module", "plugin*"), load_copies(&rt_hookless_toolchain, "-g0", 1025));
	cr_expect_eq(past.result.status, 0);
	RT_EXPECT_TEXT(rt_notices_of(past.trace),
		       rt_test_format("'%s' is not patched: the process is at the limit on patched "
				      "modules; give --module fewer\n",
				      rt_test_path("plugin1024")));
}

Test(limits, an_attach_to_too_many_modules_is_refused_and_leaves_room_for_fewer)
{
	struct rt_test_process *program = rt_test_start(
		rt_test_join(RT_ARGV(rt_compile(&rt_hookless_toolchain, "limits.c", NULL),
				     "idle_with_libraries"),
			     copies_of_library(&rt_hookless_toolchain, "-g0", 1025)));
	RT_EXPECT_TEXT(rt_test_read_line(program), "ready");
	const char *const *attach =
		RT_ARGV(RT_RINGTRACE, "attach", rt_test_format("%d", rt_test_pid(program)),
			"--for=1ms", "--force", "-o", rt_new_trace_path(), "--module");
	rt_expect_refusal(rt_test_run(rt_test_join(attach, RT_ARGV("plugin*"))), 1,
			  RT_ARGV("the limit on patched modules is 1024; give --module fewer"));
	/* The first to be loaded lies highest, and would be the last to get stubs. */
	RT_EXPECT_CONTAINS(rt_test_run(rt_test_join(attach, RT_ARGV("plugin0"))).err,
			   "attached to 1 process");
	cr_expect_eq(rt_test_finish(program).status, 0);
}

Test(limits, notices_past_the_limit_are_said_to_be_left_out)
{
	struct rt_recording past =
		rt_record_capped(NULL, load_copies(rt_usual_toolchain, "-s", 110));
	json_object *info = rt_ask("info", past.trace, NULL);
	cr_assert_eq(rt_test_json_count(info, "notices"), 101);
	RT_EXPECT_TEXT(json_object_get_string(rt_test_json_at(info, "notices", 100)),
		       "there are more notices than can be kept");
}

static const char *last_argument(const char *program, int bytes)
{
	const char *word =
		rt_test_format("%0*d", bytes - (int)(strlen(program) + sizeof(" depth 1 ")), 0);
	const char *trace = rt_record_capped(NULL, RT_ARGV(program, "depth", "1", word)).trace;
	json_object *process = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
	cr_assert_eq(rt_test_json_count(process, "arguments"), 4);
	const char *stored = json_object_get_string(rt_test_json_at(process, "arguments", 3));
	return strcmp(stored, word) == 0 ? "whole" : stored;
}

Test(limits, a_command_line_past_the_limit_ends_in_dots_and_not_in_half_a_word)
{
	RT_EXPECT_TEXT(last_argument(rt_program("limits.c"), 16 << 10), "whole");
	RT_EXPECT_TEXT(last_argument(rt_program("limits.c"), (16 << 10) + 1), "...");
}

Test(limits, arguments_past_the_limit_are_unknown)
{
	struct rt_recording recording = rt_record_capped(
		RT_ARGV("--args", "sum"),
		RT_ARGV(rt_compile(rt_penter_toolchain, "limits.c", NULL), "wide"));
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", recording.trace)),
			   "d7=7, d8=8, last=?) = 145");
}

Test(limits, one_client_too_many_and_too_large_an_inquiry_are_refused)
{
	struct rt_test_process *recorder =
		rt_test_start(rt_record_command(rt_new_trace_path(), RT_ARGV("--flight", "1s"),
						RT_ARGV(rt_program("limits.c"), "idle")));
	RT_EXPECT_TEXT(rt_test_read_line(recorder), "ready");
	const char *pid = rt_test_format("%d", rt_test_pid(recorder));
	const char *desk =
		rt_test_shell("grep -o '@ringtrace-desk-%s-.*' /proc/net/unix | tr -d '\\n'", pid)
			.out;
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(desk, &address);
	int client;
	for (int count = 0; count < 16; count++) {
		client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
		cr_assert(!connect(client, (struct sockaddr *)&address, length));
	}
	rt_expect_refusal(rt_run_capped(RT_ARGV(RT_RINGTRACE, "dump", pid)), 1,
			  RT_ARGV("the recording has 16 clients, which is the limit"));

	const struct rt_frame_header too_large = {.size = (64 << 10) + 1};
	char answer[256] = "";
	cr_assert(write(client, &too_large, sizeof(too_large)) == sizeof(too_large));
	cr_assert(recv(client, answer, sizeof(answer) - 1, MSG_WAITALL) > 0);
	RT_EXPECT_CONTAINS(answer + sizeof(too_large), "past the limit of 65536");
	cr_expect_eq(rt_test_finish(recorder).status, 0);
}
