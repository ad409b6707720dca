/* Hooks leave the program's values alone, on their fast path and on all their slow ones. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

/* The program checks its own values. It calls each of `functions` on a thread and in a child. */
static void expect_values_kept(const struct rt_toolchain *toolchain, const char *scenario,
			       const char *const *functions)
{
	const char *paths = rt_test_format("%1$s 1\nshift 100\n%1$s;shift 100\n", scenario);
	for (; *functions; functions++)
		paths = rt_test_format("%1$s%2$s 300\n%3$s;%2$s 300\n", paths, *functions,
				       scenario);

	const char *const *command = RT_ARGV(rt_compile(toolchain, "registers.c", NULL), scenario);
	const char *const *const settings[] = {
		NULL, RT_ARGV("--ring-size", "1K", "--clock", "monotonic")};
	for (size_t i = 0; i < 2; i++) {
		struct rt_recording recording = rt_record_unharmed(settings[i], command);
		cr_expect_eq(recording.result.status, 0, "%s: %s", toolchain->name,
			     recording.result.err);
		rt_expect_lines(toolchain->name, rt_merged_paths(recording.trace),
				rt_test_sort_lines(paths));
	}
}

Test(registers, arguments_and_results_of_every_class_pass_unchanged)
{
	RT_EACH_TOOLCHAIN (toolchain)
		expect_values_kept(toolchain, "values",
				   RT_ARGV("rotate", "mix", "widen", "third", "turn", "add_all"));
}

Test(registers, the_widest_vectors_that_the_processor_has_pass_unchanged)
{
	const char *widest = __builtin_cpu_supports("avx512f") ? "blend_eight" : NULL;
	RT_EACH_TOOLCHAIN (toolchain)
		expect_values_kept(toolchain, "vectors", RT_ARGV("blend_four", widest));
}

Test(registers, the_stack_may_be_misaligned)
{
	RT_EACH_TOOLCHAIN (toolchain)
		expect_values_kept(toolchain, "misaligned", RT_ARGV("touches_nothing"));
}

Test(registers, penter_and_pexit_keep_every_register)
{
	RT_EACH_TOOLCHAIN (toolchain)
		if (rt_uses_penter(toolchain))
			expect_values_kept(toolchain, "every_register", RT_ARGV("touches_nothing"));
}
