/* Calls that read no clock are in each export, marked, and with no time of their own. */
#include "e2e/exports/readers.h"
#include "e2e/harness/recording.h"
#include "unit/trace/script.h"

/* main calls `tiny`, which is untimed, twice. The agent stalls in one; the other calls `parse`. */
static const char *sample(void)
{
	RT_SCRIPT script = {.names = RT_ARGV("main", "tiny", "parse"),
			    .probe_ticks = 2,
			    .untimed_probe_ticks = 1};
	const uint32_t enter_tiny = RT_OP_ENTER + rt_script_callee(2, false) + RT_CALLEE_UNTIMED;
	rt_script_begin(&script);
	rt_script_enter(&script, 10, 1);
	rt_script_op(&script, enter_tiny, 0, NULL, 0);
	RT_SCRIPT_OP(&script, RT_OP_STALL, 500, 100);
	rt_script_op(&script, RT_OP_UNTIMED_LEAVE, 0, NULL, 0);
	rt_script_op(&script, enter_tiny, 0, NULL, 0);
	rt_script_enter(&script, 20, 3);
	rt_script_leave(&script, 50);
	rt_script_op(&script, RT_OP_UNTIMED_LEAVE, 0, NULL, 0);
	rt_script_leave(&script, 30);
	return rt_script_finish(&script);
}

Test(untimed, a_timeline_draws_such_a_call_only_around_its_timed_callees)
{
	const char *trace = sample();
	const char *const *files = RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL),
					   rt_export_for(RT_READ_CHROME, trace, NULL));
	json_object **answers = rt_query_timelines(
		"select name || ' ' || depth || ' ' || dur || ' ' || (select "
		"group_concat(display_value) from args "
		"where arg_set_id = slice.arg_set_id and key like '%corrected_ns' or "
		"arg_set_id = slice.arg_set_id and key like '%untimed') as line from slice where "
		"category != 'fast' order by id",
		files);
	for (int i = 0; i < 2; i++) {
		const char *lines = "";
		RT_JSON_EACH (row, answers[i], "rows")
			lines = rt_test_format("%s%s\n", lines, rt_test_json_string(row, "line"));
		RT_EXPECT_TEXT(lines, "main 0 600 490\ntiny 1 0 1\ntiny 1 70 1\nparse 2 50 48\n");
	}
}

static const char *exported(const char *const *options)
{
	return rt_test_output(rt_test_join(RT_ARGV(RT_RINGTRACE, "export", sample()), options));
}

Test(untimed, a_table_leaves_their_times_empty)
{
	RT_EXPECT_CONTAINS(exported(RT_ARGV("--to=csv")),
			   "\n\"tiny\",\"app\",native,2,0,,,,,,,0,\"\",\"src/app.c\",2,2\r\n");
	RT_EXPECT_CONTAINS(exported(RT_ARGV("--to=csv", "--rows=calls")),
			   "\n\"tiny\",\"app\",native,0,\"app\",100,\"worker\",101,1,,,,,,called,"
			   "returned\r\n");
}

Test(untimed, a_profile_gives_their_time_to_the_caller)
{
	RT_EXPECT_TEXT(exported(RT_ARGV("--to=folded")), "main 442\nmain;tiny;parse 48\n");
	RT_EXPECT_CONTAINS(exported(RT_ARGV("--to=speedscope")), "; untimed calls: 2\"");
}
