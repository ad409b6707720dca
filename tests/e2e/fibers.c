/* Fibers: each stack keeps its own frames, on whatever thread it runs. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

Test(fibers, a_switch_suspends_one_stack_and_resumes_another)
{
	rt_expect_tree("fibers.c", "one_fiber (suspended)\n"
				   "  resume (suspended)\n"
				   "fiber_entry (suspended)\n"
				   "  yield (suspended)\n"
				   "one_fiber (resumed, suspended)\n"
				   "  resume (resumed)\n"
				   "  between\n"
				   "  resume (suspended)\n"
				   "fiber_entry (resumed)\n"
				   "  yield (resumed)\n"
				   "  last\n"
				   "one_fiber (resumed)\n"
				   "  resume (resumed)\n");
}

Test(fibers, a_fiber_takes_its_frames_to_another_thread)
{
	rt_expect_tree("fibers.c", "moved_fiber (suspended)\n"
				   "  resume (suspended)\n"
				   "fiber_entry (suspended)\n"
				   "  yield (suspended)\n"
				   "moved_fiber (resumed)\n"
				   "  resume (resumed)\n"
				   "-- thread\n"
				   "adopter (suspended)\n"
				   "  resume (suspended)\n"
				   "fiber_entry (resumed)\n"
				   "  yield (resumed)\n"
				   "  last\n"
				   "adopter (resumed)\n"
				   "  resume (resumed)\n");
}

Test(fibers, neighbouring_stacks_stay_apart_and_a_resumed_call_counts_once)
{
	rt_expect_paths("fibers.c", "many_fibers",
			"looping_entry 50\n"
			"looping_entry;between 1000\n"
			"looping_entry;last 50\n"
			"looping_entry;yield 1000\n"
			"many_fibers 1\n"
			"many_fibers;resume 1050\n");
}
