/* However a program ends, the trace has every call up to that moment. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

static void expect_last_call(const char *how)
{
	rt_expect_built_tree("ends.c", NULL, RT_ARGV("sudden", how),
			     "sudden (unfinished)\n"
			     "  die (unfinished)\n"
			     "    last_call\n");
}

Test(ends, sigkill_keeps_the_last_call)
{
	expect_last_call("kill");
}

Test(ends, abort_keeps_the_last_call)
{
	expect_last_call("abort");
}

Test(ends, a_crash_keeps_the_last_call)
{
	expect_last_call("segv");
}

Test(ends, an_exit_without_handlers_keeps_the_last_call)
{
	expect_last_call("_exit");
}

Test(ends, sigkill_keeps_every_call_of_a_busy_program)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = rt_record_unharmed(
			NULL, RT_ARGV(rt_compile(toolchain, "ends.c", NULL), "killed_when_busy"));
		rt_expect_counts(recording.trace, recording.result.out);
		rt_expect_nothing_lost(recording.trace);
	}
}

Test(ends, exit_handlers_run_inside_the_call_that_exits)
{
	rt_expect_tree("ends.c", "exit_handler (unfinished)\n"
				 "  give_up (unfinished)\n"
				 "    at_exit\n");
}

Test(ends, exit_keeps_the_calls_of_a_blocked_thread)
{
	rt_expect_tree("threads.c", "exit_past_blocked (unfinished)\n"
				    "-- thread\n"
				    "blocker (unfinished)\n"
				    "  block (unfinished)\n");
}

/* How many more calls the trace has than the number that the program printed. */
static long calls_beyond_printed(struct rt_recording recording, const char *name)
{
	rt_expect_nothing_lost(recording.trace);
	long calls = rt_test_json_int(rt_function(rt_ask("report", recording.trace, NULL), name),
				      "calls");
	return calls - strtol(recording.result.out, NULL, 10);
}

Test(ends, exit_keeps_the_calls_of_busy_threads)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = rt_record(
			NULL, RT_ARGV(rt_compile(toolchain, "threads.c", NULL), "exit_past_busy"));
		cr_expect_eq(recording.result.status, 3);
		cr_expect_geq(calls_beyond_printed(recording, "leaf"), 0);
	}
}

Test(ends, a_stack_overflow_keeps_every_frame)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = rt_record(
			NULL, RT_ARGV(rt_compile(toolchain, "ends.c", NULL), "stack_overflow"));
		cr_expect_eq(recording.result.status, 128 + SIGSEGV);
		/* The fault may come between the last hook and the last count. */
		long extra = calls_beyond_printed(recording, "overflow");
		cr_expect(extra == 0 || extra == 1, "%ld calls more than the program counted",
			  extra);
	}
}
