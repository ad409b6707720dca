/* Ordinary calls on one thread. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

Test(calls, a_program_with_hooks_is_traced_without_relinking)
{
	rt_expect_built_tree("plain.c", NULL, NULL, RT_PLAIN_TREE);
}

Test(calls, counts_equal_the_programs_own)
{
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_own_counts(
			NULL, RT_ARGV(rt_compile(toolchain, "calls.c", NULL), "counted", "27"));
}

Test(calls, counts_are_exact_when_a_tiny_ring_wraps_thousands_of_times)
{
	const char *trace =
		rt_expect_own_counts(RT_TINY_RING, RT_ARGV(rt_program("calls.c"), "counted", "22"))
			.trace;
	cr_expect_eq(rt_test_json_int(rt_ask("info", trace, NULL), "events"),
		     2 * (1 + 57313 + 28657));
}

Test(calls, counts_are_exact_without_the_cycle_counter)
{
	rt_expect_own_counts(RT_ARGV("--clock", "monotonic"),
			     RT_ARGV(rt_program("calls.c"), "counted", "22"));
}

Test(calls, recursion_has_no_depth_limit)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "calls.c", NULL);
		const char *trace = rt_expect_own_counts(NULL, RT_ARGV(program, "deep")).trace;
		json_object *replay = rt_ask("replay", trace, NULL);
		cr_expect_eq(rt_test_json_int(rt_test_json_find(replay, "calls", "name", "leaf"),
					      "depth"),
			     100001);
	}
}

Test(calls, inlined_copies_are_kept_and_marked)
{
	rt_expect_tree("calls.c", "inlining\n"
				  "  host\n"
				  "    copied (inlined)\n"
				  "      leaf\n"
				  "    copied (inlined)\n"
				  "      leaf\n");
}

Test(calls, inlined_copies_are_marked_without_debug_information)
{
	rt_expect_built_tree("calls.c", RT_ARGV("-g0"), RT_ARGV("inlining"),
			     "inlining\n"
			     "  host\n"
			     "    copied (inlined)\n"
			     "      leaf\n"
			     "    copied (inlined)\n"
			     "      leaf\n");
}

Test(calls, tail_calls_keep_their_callers)
{
	rt_expect_tree("calls.c", "tail_calls\n"
				  "  tail_first\n"
				  "    tail_second\n"
				  "      leaf\n"
				  "  leaf\n");
}

Test(calls, arguments_and_results_pass_the_hooks_unchanged)
{
	rt_expect_tree("calls.c", "values\n"
				  "  rotate\n"
				  "  halve\n"
				  "  add_all\n");
}
