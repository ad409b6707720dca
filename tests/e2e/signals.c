/* Signal handlers that have hooks, and that interrupt them. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

Test(signals, a_handler_is_a_child_of_the_call_that_it_interrupts)
{
	rt_expect_tree("signals.c", "handles_everything\n"
				    "  interrupted\n"
				    "    handler\n"
				    "      in_handler\n"
				    "    leaf\n");
}

Test(signals, a_handler_on_another_stack_closes_no_frames)
{
	rt_expect_tree("signals.c", "other_stacks\n"
				    "  interrupted\n"
				    "    handler\n"
				    "      in_handler\n"
				    "    leaf\n"
				    "  interrupted\n"
				    "    handler\n"
				    "      in_handler\n"
				    "    leaf\n");
}

Test(signals, siglongjmp_from_another_stack_closes_frames_on_both)
{
	rt_expect_tree("signals.c", "jump_from_other_stack\n"
				    "  interrupted (unwound)\n"
				    "    handler (unwound)\n"
				    "      in_handler\n"
				    "  landed\n");
}

/* A handler may be anywhere in the tree. The calls on the first line of `counts` are the root's. */
static void expect_called_by_root(const char *trace, const char *counts)
{
	json_object *tree = rt_ask("tree", trace, NULL);
	cr_assert_eq(rt_test_json_count(tree, "roots"), 1, "%s", rt_merged_paths(trace));
	const char *paths = rt_merged_paths(trace);
	const char *root = rt_test_json_string(rt_test_json_at(tree, "roots", 0), "name");
	RT_EXPECT_CONTAINS(paths,
			   rt_test_format("\n%s;%.*s\n", root, (int)strcspn(counts, "\n"), counts));
}

static void expect_storm(const char *const *options, const char *program)
{
	struct rt_recording recording = rt_expect_own_counts(options, RT_ARGV(program, "storm"));
	expect_called_by_root(recording.trace, recording.result.out);
}

Test(signals, a_storm_loses_no_call)
{
	RT_EACH_TOOLCHAIN (toolchain)
		expect_storm(NULL, rt_compile(toolchain, "signals.c", NULL));
}

Test(signals, a_storm_loses_no_call_in_a_tiny_ring)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		expect_storm(RT_TINY_RING, rt_compile(toolchain, "signals.c", NULL));
	}
}

Test(signals, a_storm_loses_no_call_without_the_cycle_counter)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		expect_storm(RT_ARGV("--clock", "monotonic"),
			     rt_compile(toolchain, "signals.c", NULL));
	}
}

Test(signals, a_handler_may_interrupt_the_hooks_at_each_instruction)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *program = rt_compile(toolchain, "stepping.c", NULL);
		rt_expect_own_counts(NULL, RT_ARGV(program, "returning"));
		rt_expect_own_counts(RT_TINY_RING, RT_ARGV(program, "returning"));
	}
}

Test(signals, a_handler_may_jump_out_of_the_hooks_at_each_instruction)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *program = rt_compile(toolchain, "stepping.c", NULL);
		struct rt_recording recording =
			rt_expect_own_counts(NULL, RT_ARGV(program, "jumping"));
		expect_called_by_root(recording.trace, recording.result.out);
	}
}

static void expect_jumping_storm(const char *const *options)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_recording recording = rt_expect_own_counts(
			options,
			RT_ARGV(rt_compile(toolchain, "signals.c", NULL), "jumping_storm"));
		expect_called_by_root(recording.trace, "landed 2000");
	}
}

Test(signals, a_handler_may_jump_out_of_a_hook)
{
	expect_jumping_storm(NULL);
}

Test(signals, a_handler_may_jump_out_of_a_wait_for_a_tiny_ring)
{
	expect_jumping_storm(RT_TINY_RING);
}
