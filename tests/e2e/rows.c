/* Every process has a row: its program, its parent, when it ran, and its own CPU time. */
#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

enum {
	BURNT_NS = 50000000
};

struct lives {
	json_object *info;
	/* What the program read from its CPU clock. */
	long said[2];
};

static struct lives record_lives(const char *scenario)
{
	const char *program = rt_compile(&rt_hookless_toolchain, "lives.c", NULL);
	struct rt_recording recording = rt_record(NULL, RT_ARGV(program, scenario));
	cr_assert_eq(recording.result.status, 0, "%s", recording.result.err);
	struct lives lives = {.info = rt_ask("info", recording.trace, NULL)};
	char *rest;
	lives.said[0] = strtol(recording.result.out, &rest, 10);
	lives.said[1] = strtol(rest, NULL, 10);
	return lives;
}

static long expect_row(json_object *info, size_t place, const char *ended_by, long least_cpu_ns)
{
	json_object *row = rt_test_json_at(info, "processes", place);
	RT_EXPECT_TEXT(rt_test_json_string(row, "ended_by"), ended_by);
	cr_expect_not(rt_test_json_bool(row, "cpu_sampled"));
	long cpu_ns = rt_test_json_int(row, "cpu_ns");
	cr_expect(least_cpu_ns <= cpu_ns && cpu_ns < least_cpu_ns + BURNT_NS, "%ld is not near %ld",
		  cpu_ns, least_cpu_ns);
	cr_expect_geq(rt_test_json_int(row, "end_ns") - rt_test_json_int(row, "start_ns"),
		      BURNT_NS);
	cr_expect_leq(rt_test_json_int(row, "end_ns"), rt_test_json_int(info, "duration_ns"));
	return cpu_ns;
}

Test(rows, a_process_leaves_its_cpu_time_however_it_exits)
{
	for (const char *const *how = RT_ARGV("returns", "exits_at_once"); *how; how++) {
		struct lives lives = record_lives(*how);
		cr_assert_eq(rt_test_json_count(lives.info, "processes"), 1);
		expect_row(lives.info, 0, "exit", lives.said[0]);
	}
}

Test(rows, exec_splits_the_cpu_time_between_two_programs)
{
	struct lives lives = record_lives("execs");
	long first = expect_row(lives.info, 0, "exec", lives.said[0]);
	expect_row(lives.info, 1, "exit", lives.said[1] - first);
}

Test(rows, an_exec_is_seen_even_if_what_follows_is_untraced)
{
	struct lives lives = record_lives("execs_untraced");
	cr_assert_eq(rt_test_json_count(lives.info, "processes"), 1);
	expect_row(lives.info, 0, "exec", lives.said[0]);
}

Test(rows, a_parent_is_not_charged_for_its_child)
{
	struct lives lives = record_lives("waits_for_a_busy_child");
	expect_row(lives.info, 0, "exit", 0);
	expect_row(lives.info, 1, "exit", lives.said[0]);
	cr_expect_eq(rt_test_json_int(rt_test_json_at(lives.info, "processes", 1), "parent_id"), 1);
}

Test(rows, a_running_process_has_a_row_and_a_killed_one_its_last_sample)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_test_start(rt_record_command(
		trace, NULL, RT_ARGV(rt_program("lives.c"), "dies_after_a_failed_exec")));
	rt_test_read_line(record);
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	json_object *row;
	do {
		json_object *info = rt_ask("info", trace, NULL);
		row = rt_test_json_elements(info, "processes")[0];
	} while (!row || !rt_test_json_field(row, "cpu_ns"));
	cr_expect_null(rt_test_json_field(row, "end_ns"));
	cr_expect_null(rt_test_json_field(row, "ended_by"));
	long earlier_ns = rt_test_json_int(row, "cpu_ns");
	rt_test_finish(record);

	row = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
	RT_EXPECT_TEXT(rt_test_json_string(row, "ended_by"), "exit");
	cr_expect(rt_test_json_bool(row, "cpu_sampled"));
	cr_expect(earlier_ns > 0 && rt_test_json_int(row, "cpu_ns") >= earlier_ns);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)), "time at least ");
}

Test(rows, processes_without_hooks_get_no_file_and_many_are_summed_up)
{
	const char *script = "i=0; while [ $i -lt 100 ]; do /bin/true; i=$((i + 1)); done";
	const char *trace = rt_record(NULL, RT_ARGV("sh", "-c", script)).trace;
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV("ls", trace)), "0.1.rtrace\nrecording\n");
	long children = 0;
	RT_JSON_EACH (row, rt_ask("info", trace, NULL), "processes")
		children += strstr(rt_test_json_string(row, "executable"), "/true") != NULL;
	cr_expect_eq(children, 100);
	RT_EXPECT_TEXT(rt_test_shell("'%s' info '%s' | awk '/bin.true$/ { print $1 }'",
				     RT_RINGTRACE, trace)
			       .out,
		       "100\n");
}

Test(rows, the_events_of_a_process_whose_segments_are_gone_have_expired)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_program("plain.c"))).trace;
	rt_test_output(RT_ARGV("rm", rt_segment_paths(trace)[0]));
	json_object *info = rt_ask("info", trace, NULL);
	cr_expect_eq(rt_test_json_int(info, "expired_events"), 10);
	cr_expect_eq(rt_test_json_int(info, "events") + rt_test_json_int(info, "lost_events"), 0);
}
