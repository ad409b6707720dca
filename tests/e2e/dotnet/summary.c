/* --summary and top, on managed code. */
#include <signal.h>

#include "e2e/dotnet/resident.h"

Test(summary, it_has_the_tree_of_a_plain_recording_and_counts_the_calls_that_threw)
{
	const char *const *command = rt_scenario(8, RT_ARGV("Throws.Lines"));
	const char *trace = rt_record(RT_ARGV("--summary"), command).trace;
	RT_EXPECT_TEXT(rt_merged_paths(trace), rt_merged_paths(rt_record(NULL, command).trace));
	json_object *pick = rt_function(rt_ask("report", trace, NULL), "Throws.Pick");
	cr_expect_eq(rt_test_json_int(pick, "thrown_calls"), 5);
}

Test(summary, top_attaches_and_counts_each_call)
{
	struct rt_test_process *resident = rt_start_resident(10);
	struct rt_test_process *top = rt_test_start(
		RT_ARGV(RT_RINGTRACE, "top", rt_test_format("%d", rt_test_pid(resident)), "--json",
			"--budget", "off", "--interval", "50ms", "--filter", "Work.Tiny"));
	rt_test_read_line(top);
	rt_order(resident, "Sum");
	int64_t calls = 0;
	for (int tables_after = 0; tables_after < 2; tables_after += calls >= 1000) {
		RT_JSON_EACH (row, rt_test_json_parse(rt_test_read_line(top)), "functions")
			calls += rt_test_json_int(row, "calls");
	}
	cr_expect_eq(calls, 1000);
	kill(rt_test_pid(top), SIGINT);
	cr_expect_eq(rt_test_finish(top).status, 0);
	rt_end_resident(resident);
}
