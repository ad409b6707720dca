/* A function that ends by a tail call into the C library keeps that call's time and callbacks. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

static const char *program(const struct rt_toolchain *toolchain, const char *const *flags)
{
	return rt_compile(
		toolchain, "last_calls.cpp",
		rt_test_join(rt_test_join(RT_WITH_TAIL_CALLS, flags),
			     toolchain->hooks ? NULL : RT_ARGV("-fpatchable-function-entry=5")));
}

static void expect_true_trace(const char *const *options, const char *binary)
{
	const char *trace = rt_record_unharmed(options, RT_ARGV(binary)).trace;
	rt_expect_lines(binary, rt_tree_text(trace),
			"main\n"
			"  nap\n"
			"  nap\n"
			"  sort\n"
			"    compare\n"
			"  show\n"
			"  show [tail call or caller] (tail_call)\n"
			"  sort (unwound)\n"
			"    compare (unwound)\n"
			"-- thread\n"
			"cancelled (unwound)\n"
			"  wait_for_ever (unwound)\n");
	cr_expect_geq(rt_test_json_int(rt_function(rt_ask("report", trace, NULL), "nap"), "min_ns"),
		      49000000);
}

Test(last_calls, are_part_of_their_function_with_hooks_and_with_patches)
{
	expect_true_trace(NULL, program(rt_penter_toolchain, NULL));
	expect_true_trace(NULL, program(rt_penter_toolchain, RT_ARGV("-fno-plt")));
	expect_true_trace(
		NULL, program(&rt_hookless_toolchain, RT_ARGV("-fcf-protection", "-Wl,-z,ibtplt")));
}

Test(last_calls, are_so_on_the_slow_paths_too)
{
	const char *binary = program(rt_penter_toolchain, NULL);
	expect_true_trace(RT_ARGV("--clock", "monotonic"), binary);
	expect_true_trace(RT_ARGV("--args", "nap"), binary);
	expect_true_trace(RT_ARGV("--stack", "compare"), binary);
	expect_true_trace(RT_TINY_RING, binary);
}

Test(last_calls, fire_a_trigger)
{
	const char *trace = rt_record_unharmed(RT_ARGV("--when", "nap>20ms"),
					       RT_ARGV(program(rt_penter_toolchain, NULL)))
				    .trace;
	rt_expect_counts(trace, "nap 2\n");
}

Test(last_calls, are_all_counted_when_they_become_untimed)
{
	const char *trace =
		rt_record_unharmed(RT_ARGV("--fast", "--ring-size", "1M"),
				   RT_ARGV(program(rt_penter_toolchain, NULL), "500000"))
			.trace;
	RT_EXPECT_TEXT(rt_merged_paths(trace),
		       "main 1\nmain;allocate 500000\nmain;release 500000\n");
	json_object *row = rt_function(rt_ask("report", trace, NULL), "release");
	cr_expect_gt(rt_test_json_int(row, "untimed_calls"), 0);
}
