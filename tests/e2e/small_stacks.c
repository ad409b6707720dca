/* A hook takes little of the stack that it finds, whatever it has to do. */
#include <stdlib.h>
#include <sys/param.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

static long largest(const char *lines)
{
	long most = 0;
	for (char *end; *lines; lines = end + 1) {
		const long number = strtol(lines, &end, 10);
		most = MAX(most, number);
	}
	return most;
}

static void expect_to_take(const char *const *options, long most_bytes)
{
	const struct rt_toolchain *const toolchains[] = {rt_usual_toolchain, rt_penter_toolchain,
							 &rt_hookless_toolchain};
	for (size_t i = 0; i < sizeof(toolchains) / sizeof(toolchains[0]); i++) {
		/* The lazy binder takes more than any hook. */
		const char *const *command =
			RT_ARGV(rt_compile(toolchains[i], "small_stacks.c",
					   RT_ARGV("-Wl,-z,now", "-foptimize-sibling-calls")),
				"fibers");
		const struct rt_recording recording = rt_record(options, command);
		cr_assert_eq(recording.result.status, 0, "%s", recording.result.err);
		rt_expect_counts(recording.trace, "measure 12000\nyield 120\n");
		const long taken = largest(recording.result.out) - largest(rt_test_output(command));
		cr_log_info("%s: %ld bytes", toolchains[i]->name, taken);
		cr_expect_leq(taken, most_bytes, "%s: %ld bytes", toolchains[i]->name, taken);
	}
}

Test(small_stacks, a_hook_takes_a_few_hundred_bytes)
{
	expect_to_take(NULL, 768);
	expect_to_take(RT_ARGV("--ring-size", "1K", "--clock", "monotonic"), 768);
}

Test(small_stacks, a_hook_that_reads_values_takes_a_little_more)
{
	expect_to_take(RT_ARGV("--ring-size", "1K", "--args", "measure"), 1280);
}

Test(small_stacks, a_signal_stack_is_not_written_over_while_a_hook_is_away_from_it)
{
	const char *const *command = RT_ARGV(rt_program("small_stacks.c"), "signal_stack");
	rt_expect_counts(rt_record_unharmed(RT_TINY_RING, command).trace, "measure 20000\n");
}
