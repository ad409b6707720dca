/* A timeline of a build, in which no process has hooks. */
#include "e2e/exports/readers.h"
#include "e2e/harness/recording.h"

Test(processes, those_without_calls_are_slices_as_long_as_they_lived)
{
	const char *trace = rt_record(RT_ARGV("--no-auto-patch"),
				      RT_ARGV("sh", "-c", "sleep 0.05; exec sleep 0.05"))
				    .trace;
	json_object **answers =
		rt_query_timelines("select printf('%s %d %d', slice.name, dur >= 50e6, "
				   "process.name glob slice.name || '*') as line"
				   " from slice join process_track on track_id = process_track.id "
				   "join process using (upid)"
				   " where category = 'process' order by ts",
				   RT_ARGV(rt_export_for(RT_READ_PERFETTO, trace, NULL),
					   rt_export_for(RT_READ_CHROME, trace, NULL)));
	for (int i = 0; i < 2; i++) {
		const char *lines = "";
		RT_JSON_EACH (row, answers[i], "rows")
			lines = rt_test_format("%s%s\n", lines, rt_test_json_string(row, "line"));
		RT_EXPECT_TEXT(lines, "dash 1 1\nsleep 1 1\nsleep 1 1\n");
	}
}
