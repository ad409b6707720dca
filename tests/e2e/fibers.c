/* Fibers: each stack keeps its own frames, on whatever thread it runs. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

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

Test(fibers, a_fiber_is_not_charged_while_it_is_switched_out)
{
	const char *trace =
		rt_record(NULL, RT_ARGV(rt_program("fibers.c"), "sleeping_scheduler")).trace;
	json_object *replay = rt_ask("replay", trace, NULL);
	int64_t switched_in = 0;
	RT_JSON_EACH (call, replay, "calls")
		if (!strcmp(rt_test_json_string(call, "name"), "fiber_entry"))
			switched_in += rt_test_json_int(call, "duration_ns");
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_leq(rt_test_json_int(rt_function(report, "fiber_entry"), "total_ns"),
		      switched_in + 2);
}

/* Its first call is as any call from above: nothing says that the frames below are still alive. */
Test(fibers, a_switch_in_assembly_to_a_higher_stack_is_uncertain)
{
	rt_expect_built_tree("fibers.c", NULL, RT_ARGV("handmade_fiber", "above"),
			     "handmade_fiber\n"
			     "-- thread\n"
			     "schedule_by_hand (uncertain)\n"
			     "  resume_by_hand (uncertain)\n"
			     "handmade_entry (uncertain)\n"
			     "  yield_by_hand (uncertain)\n"
			     "schedule_by_hand (resumed, uncertain)\n"
			     "  resume_by_hand (resumed)\n"
			     "  between\n"
			     "  resume_by_hand (uncertain)\n"
			     "handmade_entry (resumed)\n"
			     "  yield_by_hand (resumed)\n"
			     "  last\n"
			     "schedule_by_hand (resumed)\n"
			     "  resume_by_hand (resumed)\n");
}

/* Its first call looks like one from beyond a large frame that has no hooks. */
Test(fibers, a_switch_in_assembly_to_a_lower_stack_is_uncertain)
{
	rt_expect_built_tree("fibers.c", NULL, RT_ARGV("handmade_fiber", "below"),
			     "handmade_fiber\n"
			     "-- thread\n"
			     "schedule_by_hand (uncertain)\n"
			     "  resume_by_hand\n"
			     "    handmade_entry (uncertain)\n"
			     "      yield_by_hand (uncertain)\n"
			     "  between\n"
			     "  resume_by_hand (uncertain)\n"
			     "handmade_entry (resumed)\n"
			     "  yield_by_hand (resumed)\n"
			     "  last\n"
			     "schedule_by_hand (resumed)\n"
			     "  resume_by_hand (resumed)\n");
}

/* How much of <coroutine> has hooks is the library's business. */
static const char *without_library(const char *tree)
{
	rt_test_write_text(rt_test_path("tree"), tree);
	return rt_test_output(RT_ARGV("grep", "-v", "std::", rt_test_path("tree")));
}

Test(coroutines, each_run_of_the_body_is_a_call_from_whatever_resumed_it)
{
	const char *with_body = "  resume\n"
				"    steps\n"
				"      first\n"
				"  between\n"
				"-- thread\n"
				"adopter\n"
				"  resume\n"
				"    steps\n"
				"      second\n";
	/* clang adds its classic hooks before it splits the body off. */
	const char *without_body = "  resume\n"
				   "    first\n"
				   "  between\n"
				   "-- thread\n"
				   "adopter\n"
				   "  resume\n"
				   "    second\n";
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program =
			rt_compile(toolchain, "coroutines.cpp", RT_ARGV("-std=c++20"));
		const char *trace = rt_record_unharmed(NULL, RT_ARGV(program, "resumes")).trace;
		bool has_body = rt_is_gcc(toolchain) || toolchain->hooks != RT_CLASSIC_HOOKS;
		/* gcc enters the body for the first suspension. */
		const char *start = rt_is_gcc(toolchain) ? "    steps\n" : "";
		rt_expect_lines(toolchain->name, without_library(rt_tree_text(trace)),
				rt_test_format("resumes\n  steps\n%s%s", start,
					       has_body ? with_body : without_body));
		rt_expect_nothing_lost(trace);
	}
}
