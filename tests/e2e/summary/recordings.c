/* --summary: the same answers as from events, in a size that does not follow the time. */
#include <glob.h>
#include <signal.h>

#include "e2e/attach/attaching.h"
#include "e2e/harness/tree.h"
#include "e2e/service/recorded.h"
#include "support/files.h"

#define SUMMARY RT_ARGV("--summary")

static const char *rows_of(const char *trace, const char *by, const char *key,
			   const char *const *filter)
{
	json_object *report = rt_ask("report", trace, rt_test_join(RT_ARGV("--by", by), filter));
	const char *rows = rt_test_format("%ld events\n", rt_test_json_int(report, "events"));
	RT_JSON_EACH (row, report, key)
		rows = rt_test_format("%s%s %ld %ld\n", rows, rt_test_json_string(row, "name"),
				      rt_test_json_int(row, "calls"),
				      rt_test_json_int(row, "inlined_calls"));
	return rt_test_sort_lines(rows);
}

static const char *answers(const char *trace, const char *const *filter)
{
	const char *const *folded =
		RT_ARGV(RT_RINGTRACE, "export", trace, "--to", "folded", "--weight", "calls");
	return rt_test_format("%s%s%s%s%s", rows_of(trace, "function", "functions", filter),
			      rows_of(trace, "module", "modules", filter),
			      rows_of(trace, "process", "processes", filter),
			      filter ? "" : rows_of(trace, "thread", "threads", NULL),
			      rt_test_sort_lines(rt_test_output(rt_test_join(folded, filter))));
}

static int64_t size_of(const char *trace)
{
	return rt_test_json_int(rt_ask("info", trace, NULL), "bytes");
}

Test(summary, it_has_the_counts_and_the_tree_of_a_plain_recording)
{
	const char *const *commands[] = {
		RT_ARGV(rt_program("calls.c"), "counted", "24"),
		RT_ARGV(rt_program("threads.c"), "crowd", "8", "200000", "2"),
		RT_ARGV(rt_program("threads.c"), "renamed"),
		RT_ARGV(rt_program("processes.c"), "busy_family"),
		RT_ARGV(rt_program("jumps.c"), "jump_often"),
		RT_ARGV(rt_program("fibers.c"), "moved_fiber"),
		RT_ARGV(rt_program("inlining.c")),
	};
	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		const char *expected = answers(rt_record(NULL, commands[i]).trace, NULL);
		RT_EXPECT_TEXT(answers(rt_record_unharmed(SUMMARY, commands[i]).trace, NULL),
			       expected);
		RT_EXPECT_TEXT(
			answers(rt_record(RT_ARGV("--summary", "--fast"), commands[i]).trace, NULL),
			expected);
	}
}

Test(summary, the_filters_that_can_hold_do)
{
	const char *const *command = RT_ARGV(rt_program("summed.c"), "maze", "8");
	const char *plain = rt_record(NULL, command).trace,
		   *summary = rt_record(SUMMARY, command).trace;
	const char *const *filters[] = {RT_ARGV("--only", "left"), RT_ARGV("--skip", "l*"),
					RT_ARGV("--depth", "3"),
					RT_ARGV("--skip", "right", "--depth", "4", "--no-inlined")};
	for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++)
		RT_EXPECT_TEXT(answers(summary, filters[i]), answers(plain, filters[i]));

	summary = rt_record(SUMMARY, RT_ARGV(rt_program("summed.c"), "brood", "3")).trace;
	json_object *child = rt_test_json_at(rt_ask("info", summary, NULL), "processes", 2);
	const char *pid = rt_test_format("%ld", rt_test_json_int(child, "pid"));
	const char *expected = "14 events\nbrood 0 0\nleft 4 0\nright 3 0\n";
	RT_EXPECT_TEXT(rows_of(summary, "function", "functions", RT_ARGV("--pid", pid)), expected);
	RT_EXPECT_TEXT(rows_of(summary, "function", "functions", RT_ARGV("--tid", pid)), expected);
}

Test(summary, what_needs_events_says_how_to_record_them)
{
	const char *trace =
		rt_record(SUMMARY, RT_ARGV(rt_program("threads.c"), "crowd", "2", "5", "1")).trace;
	json_object *process = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
	const char *tid = rt_test_format("%ld", rt_test_json_int(process, "pid"));
	const char *const *questions[] = {
		RT_ARGV("replay", trace),
		RT_ARGV("slow", trace),
		RT_ARGV("slow", trace, "leaf"),
		RT_ARGV("export", trace, "--to", "chrome"),
		RT_ARGV("export", trace, "--to", "perfetto"),
		RT_ARGV("report", trace, "--from", "1ns"),
		RT_ARGV("tree", trace, "--until", "1s"),
		RT_ARGV("report", trace, "--longer-than", "1us"),
		RT_ARGV("tree", trace, "--tid", tid),
		RT_ARGV("report", trace, "--by", "thread", "--only", "leaf"),
	};
	for (size_t i = 0; i < sizeof(questions) / sizeof(*questions); i++)
		rt_expect_refusal(rt_test_run(rt_test_join(RT_ARGV(RT_RINGTRACE), questions[i])), 1,
				  RT_ARGV("needs single events", "record without --summary"));
}

Test(summary, modes_that_contradict_it_are_refused_with_an_example)
{
	rt_expect_refusal(rt_record(RT_ARGV("--summary", "--jit"), RT_ARGV("true")).result, 125,
			  RT_ARGV("--jit keeps", "'ringtrace record --summary -- ./app'"));
	rt_expect_refusal(
		RT_RUN("attach", "--summary", "--stack", "f", rt_test_format("%d", getpid())), 2,
		RT_ARGV("--stack keeps", "'ringtrace record --stack parse -- ./app'"));
}

Test(summary, past_the_limit_on_paths_the_counts_stay_exact_and_it_says_so)
{
	struct rt_recording recording =
		rt_expect_own_counts(SUMMARY, RT_ARGV(rt_program("summed.c"), "maze", "19"));
	cr_expect_lt(size_of(recording.trace), 5 << 20);
	struct rt_test_result report =
		RT_RUN("report", recording.trace, "--json", "--skip", "left");
	RT_EXPECT_CONTAINS(report.err, "has more than the 500,000 call paths that a summary keeps");
	cr_expect_eq(
		rt_test_json_int(rt_function(rt_test_json_parse(report.out), "right"), "calls"),
		(1 << 19) - 1);
	RT_EXPECT_TEXT(rt_test_shell("'%s' export '%s' --to folded --weight calls | awk "
				     "'{all += $NF} /beyond the limit/ {rest++} "
				     "END {print all, NR - rest, (rest > 0)}'",
				     RT_RINGTRACE, recording.trace)
			       .out,
		       "1048576 500000 1\n");
}

Test(summary, short_threads_past_the_first_thousand_share_a_row)
{
	const char *trace = rt_expect_own_counts(SUMMARY, RT_ARGV(rt_program("threads.c"), "crowd",
								  "10", "3", "500"))
				    .trace;
	json_object *report = rt_ask("report", trace, RT_ARGV("--by", "thread"));
	cr_expect_eq(rt_test_json_count(report, "threads"), 1001);
	cr_expect_eq(rt_test_json_int(
			     rt_test_json_find(report, "threads", "name", "[4,001 later threads]"),
			     "calls"),
		     4001L * 4);
	cr_expect_lt(size_of(trace), 80 << 10);
}

Test(summary, a_short_process_takes_one_small_file)
{
	const char *trace =
		rt_record(SUMMARY, RT_ARGV(rt_program("summed.c"), "brood", "200")).trace;
	rt_expect_counts(trace, "brood 1\nleft 800\nright 600\n");
	cr_expect(rt_segment_paths(trace)[200] && !rt_segment_paths(trace)[201]);
	cr_expect_lt(size_of(trace), 201 << 10);
}

Test(summary, events_that_were_dropped_are_counted)
{
	const char *const *command = RT_ARGV(rt_program("calls.c"), "bursts", "100000");
	int64_t emitted =
		rt_test_json_int(rt_ask("report", rt_record(NULL, command).trace, NULL), "events");
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_start_waiting(rt_record_command(
		trace, RT_ARGV("--summary", "--ring-size", "1K", "--when-full", "drop"), command));
	rt_test_suspend(record);
	rt_prompt(record);
	kill(rt_test_pid(record), SIGCONT);
	cr_expect_eq(rt_test_finish(record).status, 0);
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_gt(rt_test_json_int(report, "lost_events"), 0);
	cr_expect_eq(rt_test_json_int(report, "events") + rt_test_json_int(report, "lost_events"),
		     emitted);
}

Test(summary, one_that_cannot_be_written_counts_as_lost)
{
	const char *trace = rt_new_trace_path();
	const char *const *program = RT_ARGV(rt_program("summed.c"), "maze", "16");
	struct rt_test_result result = rt_test_run(rt_test_join(
		RT_ARGV("prlimit", "--fsize=4096:"),
		rt_record_command(
			trace, SUMMARY,
			rt_test_join(RT_ARGV("prlimit", "--fsize=unlimited:"), program))));
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.err, "cannot write the whole trace");
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_eq(rt_test_json_int(report, "events") + rt_test_json_int(report, "lost_events"),
		     1 << 18);
}

/* Has `batches` make 1,000 calls, and waits until the running trace shows them. */
static void run_batch(struct rt_test_process *record, const char *trace, int64_t batch)
{
	rt_prompt(record);
	while (rt_test_json_int(rt_ask("report", trace, NULL), "events") != 1 + batch * 2000)
		usleep(20000);
}

static size_t segments_of_process_1(const char *directory)
{
	glob_t found = {0};
	glob(rt_test_format("%s/1.*.rtrace", directory), 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

Test(summary, a_collector_that_is_killed_leaves_a_recent_one)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_start_waiting(
		rt_record_command(trace, SUMMARY, RT_ARGV(rt_program("summed.c"), "batches")));
	run_batch(record, trace, 1);
	run_batch(record, trace, 2);
	kill(rt_test_pid(record), SIGKILL);
	RT_EXPECT_TEXT(rt_test_finish(record).out, "tick 2000\n");
	rt_expect_counts(trace, "batches 1\ntick 2000\n");
	cr_expect(rt_test_json_bool(rt_ask("report", trace, NULL), "cut"));
}

Test(summary, the_last_one_replaces_those_before_it)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_start_waiting(
		rt_record_command(trace, SUMMARY, RT_ARGV(rt_program("summed.c"), "batches")));
	run_batch(record, trace, 1);
	run_batch(record, trace, 2);
	cr_expect_eq(rt_test_finish(record).status, 0);
	cr_expect_eq(segments_of_process_1(trace), 1);
	struct rt_test_result report = RT_RUN("report", trace);
	RT_EXPECT_TEXT(report.err, "");
	RT_EXPECT_CONTAINS(RT_RUN("info", trace).out, "4,002 in a summary, none lost");
	cr_expect_eq(RT_RUN("diff", trace, trace, "--fail-on", "1%").status, 0);
	cr_expect_eq(RT_RUN("export", trace, "--to", "pprof", "-o", rt_test_path("p")).status, 0);
	cr_expect_eq(RT_RUN("view", trace, "-o", rt_test_path("v.html")).status, 0);
	RT_EXPECT_TEXT(rt_merged_paths(trace), "batches 1\nbatches;tick 2000\n");
}

Test(summary, ringtraced_keeps_only_the_last_one)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	struct rt_test_process *record = rt_start_waiting(
		rt_daemon_record_command(SUMMARY, RT_ARGV(rt_program("summed.c"), "batches")));
	const char *id = rt_await_trace(0);
	run_batch(record, id, 1);
	cr_expect_eq(rt_test_finish(record).status, 0);
	const char *copy = rt_new_trace_path();
	cr_assert_eq(RT_RUN("fetch", rt_await_ended_trace(0), "-o", copy).status, 0);
	cr_expect_eq(segments_of_process_1(copy), 1);
	RT_EXPECT_TEXT(rt_merged_paths(copy), "batches 1\nbatches;tick 1000\n");
	rt_expect_nothing_lost(copy);
	rt_expect_refusal(RT_RUN("replay", id), 1, RT_ARGV("is a summary"));
	rt_daemon_stop(daemon, SIGTERM);
}

Test(summary, attach_makes_one)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
	struct rt_attached attached = rt_attach(rt_test_pid(service), SUMMARY);
	rt_tell_service(service, "work 100");
	const char *trace = rt_detach(attached);
	rt_expect_counts(trace, "work 1\napple 100\n");
	rt_expect_refusal(RT_RUN("replay", trace), 1, RT_ARGV("is a summary"));
	rt_expect_clean_end(service, "");
}
