/* What would cost the collector dearly, if it were not ready for it. */
#include <signal.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

#define SCENARIO(name) RT_ARGV(rt_program("crowds.c"), name)

Test(crowds, a_child_fills_little_of_its_ring_before_the_collector_knows_it)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record =
		rt_test_start(rt_record_command(trace, NULL, SCENARIO("forks_a_busy_child")));
	RT_EXPECT_TEXT(rt_test_read_line(record), "ready");
	rt_test_suspend(record);
	rt_test_send(record, "\n");
	RT_EXPECT_TEXT(rt_test_read_line(record), "little");
	kill(rt_test_pid(record), SIGCONT);
	cr_expect_eq(rt_test_finish(record).status, 0);
	rt_expect_counts(trace, "work 250000\n");
	rt_expect_nothing_lost(trace);
}

Test(crowds, large_frames_and_outermost_calls_keep_their_places)
{
	RT_EXPECT_TEXT(
		rt_merged_paths(rt_record_unharmed(NULL, SCENARIO("has_large_frames")).trace),
		"has_large_frames 1\n"
		"hold_buffer 2\n"
		"hold_buffer;hold_buffer 2\n"
		"hold_buffer;hold_buffer;work 2\n"
		"hold_buffer;work 2\n"
		"work 2\n");
}
