/* A program that has enough stack untraced has enough when traced. */
#include <stdlib.h>

#include "e2e/dotnet/programs.h"

/* A small stack keeps the recursion short. */
static const char *const *on_small_stack(int version, const char *method)
{
	return rt_test_join(RT_ARGV("sh", "-c", "ulimit -S -s 1024 && exec \"$@\"", "sh"),
			    rt_scenario(version, RT_ARGV(method)));
}

static void expect_as_deep(const char *const *command)
{
	char *untraced = (char *)rt_test_output(command);
	struct rt_recording recording = rt_record(NULL, command);
	char *traced = (char *)recording.result.out;
	for (int i = 0; i < 6; i++) {
		long before = strtol(untraced, &untraced, 10), after = strtol(traced, &traced, 10);
		cr_expect(before > 1000 && after >= before, "depth %d: %ld, and traced %ld", i,
			  before, after);
	}
	rt_expect_nothing_lost(recording.trace);
}

Test(stacks, recursion_goes_as_deep_on_every_kind_of_thread)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = on_small_stack(version, "Stacks.Depths");
		RT_EACH_JIT_MODE (mode)
			expect_as_deep(command);
	}
}

Test(stacks, a_child_has_the_limit_that_it_would_have_had)
{
	RT_EACH_DOTNET (version)
		RT_EXPECT_TEXT(
			rt_record(NULL, on_small_stack(version, "Stacks.LimitOfChild")).result.out,
			"1024\n");
}

Test(stacks, short_tail_recursion_nests)
{
	rt_expect_managed_tree("Stacks.ShortTail\n"
			       "  Stacks.Sum\n"
			       "    Stacks.Sum\n"
			       "      Stacks.Sum\n");
}

Test(stacks, tail_recursion_that_the_jit_makes_a_loop_stays_one_and_is_counted)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		struct rt_recording recording =
			rt_record_unharmed(NULL, on_small_stack(version, "Stacks.LongTail"));
		RT_EXPECT_TEXT(recording.result.out, "125000250000\n1\n");
		rt_expect_counts(recording.trace, "Stacks.Sum 500003\n"
						  "Stacks.Chain.Walk 500001\n");
		rt_expect_nothing_lost(recording.trace);
	}
}

Test(stacks, a_method_that_would_be_inlined_has_a_frame_unless_it_is_skipped)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_scenario(version, RT_ARGV("Stacks.Inlined"));
		RT_EXPECT_TEXT(rt_record(NULL, command).result.out, "Small\n1\n");
		RT_EXPECT_TEXT(
			rt_record_unharmed(RT_ARGV("--skip", "Stacks.Small"), command).result.out,
			"Inlined\n1\n");
	}
}
