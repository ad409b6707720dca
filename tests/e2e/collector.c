/* The program runs on, whatever befalls the collector, and all that was lost is counted. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

/* The scenario's own call, one first leaf, and two bursts of leaves. */
#define BURST "100000"
enum {
	BURSTS_EVENTS = 2 * (1 + 1 + 2 * 100000),
	PATIENCE_S = 20
};
static const char bursts_count[] = "leaf 200001";

/* Returns once the program is connected, and waits before its first burst. */
static struct rt_test_process *start_bursts(const char *trace, const char *when_full,
					    const char *ring_size)
{
	struct rt_test_process *record = rt_test_start(rt_record_command(
		trace, RT_ARGV("--ring-size", ring_size, "--when-full", when_full),
		RT_ARGV(rt_program("calls.c"), "bursts", BURST)));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	return record;
}

static void stop(struct rt_test_process *record)
{
	rt_test_suspend(record);
}

static void run_burst(struct rt_test_process *record, const char *next_line)
{
	rt_test_send(record, "go\n");
	RT_EXPECT_TEXT(rt_test_read_line(record), next_line);
}

/* Runs the whole program while its collector is stopped. */
static struct rt_test_result run_past_stopped_collector(const char *trace, const char *when_full,
							const char *ring_size)
{
	struct rt_test_process *record = start_bursts(trace, when_full, ring_size);
	stop(record);
	run_burst(record, "waiting");
	run_burst(record, bursts_count);
	kill(rt_test_pid(record), SIGCONT);
	return rt_test_finish(record);
}

static void expect_counted_loss(const char *trace, struct rt_test_result result)
{
	cr_expect_eq(result.status, 0);
	cr_expect(strcasestr(result.err, "lost"), "record hides the loss:\n%s", result.err);
	json_object *report = rt_ask("report", trace, NULL);
	long stored = rt_test_json_int(report, "events"),
	     lost = rt_test_json_int(report, "lost_events");
	cr_expect(stored > 0 && lost > 0 && stored + lost == BURSTS_EVENTS, "%ld stored, %ld lost",
		  stored, lost);
	RT_EXPECT_CONTAINS(rt_test_run(RT_ARGV(RT_RINGTRACE, "report", trace)).err, "lost");

	json_object *replay = rt_ask("replay", trace, NULL);
	long marked = 0;
	RT_JSON_EACH (gap, replay, "gaps")
		marked += rt_test_json_int(gap, "lost_events");
	cr_expect_eq(marked, lost);
	json_object *outermost = rt_test_json_at(replay, "calls", 0);
	RT_EXPECT_TEXT(rt_test_json_string(outermost, "name"), "bursts");
	RT_EXPECT_TEXT(rt_test_json_string(outermost, "end"), "gap");
}

Test(collector, a_program_outruns_a_stopped_collector_and_the_gap_is_marked)
{
	const char *trace = rt_new_trace_path();
	expect_counted_loss(trace, run_past_stopped_collector(trace, "wait", "64K"));
}

Test(collector, a_service_outruns_a_stopped_collector_and_the_gap_is_marked)
{
	const char *trace = rt_new_trace_path();
	expect_counted_loss(trace, run_past_stopped_collector(trace, "drop", "64K"));
}

Test(collector, a_stopped_collector_loses_nothing_that_fits_in_the_ring)
{
	const char *trace = rt_new_trace_path();
	cr_expect_eq(run_past_stopped_collector(trace, "drop", "32M").status, 0);
	rt_expect_counts(trace, rt_test_format("%s\n", bursts_count));
	rt_expect_nothing_lost(trace);
}

Test(collector, the_sum_holds_when_a_stopped_collector_comes_back)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = start_bursts(trace, "drop", "64K");
	stop(record);
	run_burst(record, "waiting");
	kill(rt_test_pid(record), SIGCONT);
	run_burst(record, bursts_count);
	expect_counted_loss(trace, rt_test_finish(record));
}

static long accounted_for(json_object *info)
{
	return rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events") +
	       rt_test_json_int(info, "expired_events");
}

Test(collector, what_a_thread_dropped_is_counted_while_it_waits)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = start_bursts(trace, "drop", "64K");
	stop(record);
	run_burst(record, "waiting");
	kill(rt_test_pid(record), SIGCONT);
	const long so_far = 1 + 2 * (1 + 100000);
	for (time_t began = time(NULL); accounted_for(rt_ask("info", trace, NULL)) != so_far;
	     usleep(100000))
		cr_assert_lt(time(NULL) - began, PATIENCE_S);
	run_burst(record, bursts_count);
	expect_counted_loss(trace, rt_test_finish(record));
}

Test(collector, a_gap_expires_with_its_segment)
{
	const char *trace = rt_new_trace_path();
	cr_assert_eq(run_past_stopped_collector(trace, "drop", "64K").status, 0);
	cr_assert(!unlink(*rt_segment_paths(trace)));
	json_object *info = rt_ask("info", trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "expired_events"), BURSTS_EVENTS);
	cr_expect_eq(rt_test_json_int(info, "lost_events"), 0);
}

Test(collector, the_sum_holds_when_many_threads_may_drop)
{
	struct rt_recording recording =
		rt_record_unharmed(RT_ARGV("--ring-size", "1K", "--when-full", "drop"),
				   RT_ARGV(rt_program("threads.c"), "crowd", "8", "10000", "1"));
	json_object *info = rt_ask("info", recording.trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events"),
		     2 * (1 + 8 + 8 * 10000));
}

Test(collector, a_program_runs_on_after_its_collector_is_killed)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = start_bursts(trace, "wait", "64K");
	kill(rt_test_pid(record), SIGKILL);
	run_burst(record, "waiting");
	run_burst(record, bursts_count);
	cr_expect_eq(rt_test_finish(record).signal, SIGKILL);
	cr_expect(rt_test_json_bool(rt_ask("info", trace, NULL), "cut"));
}

Test(collector, a_host_may_deny_io_uring)
{
	const char *trace = rt_new_trace_path();
	const char *launcher = rt_compile(&rt_hookless_toolchain, "deny_io_uring.c", NULL);
	const char *const *record =
		rt_record_command(trace, NULL, RT_ARGV(rt_program("calls.c"), "counted", "27"));
	rt_expect_counts(trace, rt_test_output(rt_test_join(RT_ARGV(launcher), record)));
	rt_expect_nothing_lost(trace);
}

static void expect_failed_write(const char *trace, const char *const *program,
				struct rt_test_result result, const char *cause)
{
	RT_EXPECT_TEXT(result.out, rt_test_output(program));
	cr_expect_eq(result.status, 0, "status %d:\n%s", result.status, result.err);
	RT_EXPECT_CONTAINS(result.err, cause);
	json_object *info = rt_ask("info", trace, NULL);
	cr_expect(rt_test_json_bool(info, "cut") || rt_test_json_int(info, "lost_events") > 0);
}

/* Records onto a disk of its own, which is `disk` in the scratch directory, and copies to `kept`.
 */
static const char *const *on_small_disk(const char *size, const char *kept,
					const char *const *options, const char *const *command)
{
	const char *script =
		"disk=$0 size=$1 kept=$2; shift 2\n"
		"mkdir -p \"$disk\" && mount -t tmpfs -o size=$size small \"$disk\" || exit 99\n"
		"\"$@\"; status=$?\n"
		"cp -r \"$disk/trace\" \"$kept\"; exit $status";
	return rt_test_join(
		RT_ARGV("unshare", "-rm", "sh", "-c", script, rt_test_path("disk"), size, kept),
		rt_record_command(rt_test_path("disk/trace"), options, command));
}

Test(collector, a_full_disk_ends_the_trace_and_not_the_program)
{
	const char *kept = rt_new_trace_path();
	const char *const *program = RT_ARGV(rt_program("calls.c"), "counted", "30");
	expect_failed_write(kept, program, rt_test_run(on_small_disk("64k", kept, NULL, program)),
			    "No space left");
}

/* Returns after the first burst. */
static struct rt_test_process *start_bursts_on_full_disk(const char *kept, const char *mode)
{
	struct rt_test_process *record = rt_test_start(on_small_disk(
		"4m", kept, RT_ARGV("--no-auto-patch", "--ring-size=64K", mode),
		RT_ARGV("sh", "-c", "cat /dev/zero >\"$0\"; exec \"$@\"",
			rt_test_path("disk/filler"), rt_program("calls.c"), "bursts", BURST)));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	run_burst(record, "waiting");
	return record;
}

static json_object *finish_bursts(struct rt_test_process *record, const char *trace)
{
	run_burst(record, bursts_count);
	cr_expect_eq(rt_test_finish(record).status, 0);
	json_object *info = rt_ask("info", trace, NULL);
	cr_expect_eq(accounted_for(info), BURSTS_EVENTS, "%s", json_object_to_json_string(info));
	cr_expect_not(rt_test_json_bool(info, "cut"));
	return info;
}

Test(collector, events_are_counted_though_no_segment_has_room_for_the_count)
{
	for (const char *const *mode = RT_ARGV("--no-waits", "--summary", "--flight=1s"); *mode;
	     mode++) {
		const char *kept = rt_new_trace_path();
		finish_bursts(start_bursts_on_full_disk(kept, *mode), kept);
	}
}

Test(collector, a_recording_goes_on_once_the_disk_has_room_again)
{
	const char *kept = rt_new_trace_path();
	struct rt_test_process *record = start_bursts_on_full_disk(kept, "--segment-size=1");
	struct rt_test_result freed = rt_test_shell(
		"cd '/proc/%d/root%s' && rm filler && timeout %d sh -c "
		"'until find trace -name \"[1-9]*\" -not -empty | grep -q .; do sleep .05; done'",
		rt_test_pid(record), rt_test_path("disk"), PATIENCE_S);
	cr_expect_eq(freed.status, 0);
	cr_expect_geq(rt_test_json_int(finish_bursts(record, kept), "events"), 2 * 100000);
}

Test(collector, a_limit_on_file_size_ends_the_trace_and_not_the_program)
{
	const char *trace = rt_new_trace_path();
	const char *const *program = RT_ARGV(rt_program("calls.c"), "counted", "30");
	/* Only the collector keeps the limit. */
	const char *const *record = rt_record_command(
		trace, NULL, rt_test_join(RT_ARGV("prlimit", "--fsize=unlimited:"), program));
	struct rt_test_result result =
		rt_test_run(rt_test_join(RT_ARGV("prlimit", "--fsize=65536:"), record));
	expect_failed_write(trace, program, result, "File too large");
}

Test(collector, with_no_descriptor_left_it_sleeps_until_it_has_one)
{
	const char *trace = rt_new_trace_path();
	const char *script = "echo waiting; read -r _; /bin/echo greeted; read -r _";
	struct rt_test_process *record =
		rt_test_start(rt_record_command(trace, NULL, RT_ARGV("sh", "-c", script)));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	const pid_t pid = rt_test_pid(record);
	struct rlimit files;
	cr_assert(!prlimit(pid, RLIMIT_NOFILE, NULL, &files) &&
		  !prlimit(pid, RLIMIT_NOFILE, &(struct rlimit){3, files.rlim_max}, NULL));
	run_burst(record, "greeted");
	rt_test_output(RT_ARGV("timeout", rt_test_format("%d", PATIENCE_S), "sh", "-c",
			       "until grep -q poll /proc/$0/wchan; do :; done",
			       rt_test_format("%d", pid)));
	cr_assert(!prlimit(pid, RLIMIT_NOFILE, &files, NULL));
	rt_test_send(record, "\n");
	cr_expect_eq(rt_test_finish(record).status, 0);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace, "--json")),
			   "\"greeted\"");
}
