#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "e2e/attach/attaching.h"
#include "e2e/values/shown.h"

#define NO_STRINGS "--args shows strings by their address only"

static struct rt_recording expect_as_printed(const struct rt_toolchain *toolchain,
					     const char *scenario)
{
	struct rt_recording run =
		rt_record_unharmed(RT_TAKERS, rt_hazard(toolchain, RT_ARGV(scenario)));
	RT_EXPECT_TEXT(rt_shown_calls(run.trace), run.result.out);
	return run;
}

Test(hazards, a_bad_pointer_harms_nothing)
{
	RT_EACH_ENTRY_POINT(toolchain)
	expect_as_printed(toolchain, "bad_pointers");
	rt_record_unharmed(RT_TAKERS, rt_hazard(rt_penter_toolchain, RT_ARGV("vanishing_page")));
}

Test(hazards, a_seccomp_filter_costs_only_the_strings_that_it_forbids)
{
	RT_EXPECT_CONTAINS(expect_as_printed(rt_penter_toolchain, "confines_itself").result.err,
			   NO_STRINGS);

	const char *const *inner = rt_hazard(rt_penter_toolchain, RT_ARGV("passes_text"));
	const char *unread = "take_text(text=? at 0x123400000)\n";
	const char *const *killer = rt_hazard(&rt_hookless_toolchain, RT_ARGV("confines", "kills"));
	struct rt_recording run = rt_record_unharmed(RT_TAKERS, rt_test_join(killer, inner));
	RT_EXPECT_TEXT(rt_shown_calls(run.trace), unread);

	/* As in a container, ringtrace is under the filter too. */
	for (int peeks = 0; peeks < 2; peeks++) {
		const char *trace = rt_new_trace_path();
		const char *const *outer = rt_hazard(
			&rt_hookless_toolchain, RT_ARGV("confines", peeks ? "peeks" : "kills"));
		rt_test_output(rt_test_join(outer, rt_record_command(trace, RT_TAKERS, inner)));
		RT_EXPECT_TEXT(rt_shown_calls(trace),
			       peeks ? "take_text(text=\"text\")\n" : unread);
	}
}

Test(hazards, attach_reads_no_strings_where_a_filter_could_come_unseen)
{
	const char *program =
		rt_compile(rt_penter_toolchain, "values/hazards.c", RT_ARGV("-DBY_OWN_CALL"));
	struct rt_test_process *waiting = rt_start_waiting(RT_ARGV(program, "waits"));
	const struct rt_attached attached = rt_attach(rt_test_pid(waiting), RT_TAKERS);
	rt_have_it_call(waiting);
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	RT_EXPECT_CONTAINS(rt_test_finish(attached.ringtrace).out, NO_STRINGS);
	RT_EXPECT_CONTAINS(rt_shown_calls(attached.trace), "take_text(text=? at 0x");
	cr_expect_eq(rt_test_finish(waiting).status, 0);
}

/* Each call must have four values that belong together, and their result. */
static long count_series(const char *trace)
{
	long count = 0;
	for (const char *line = rt_shown_calls(trace); *line; count++) {
		long first = strtol(line + strlen("take_series(a="), NULL, 10);
		char expected[256];
		int length = snprintf(expected, sizeof(expected),
				      "take_series(a=%ld, b=%ld, c=%ld, d=%ld) = %ld\n", first,
				      first * 3, ~first, first + 7, first + 7);
		if (strncmp(line, expected, length) != 0)
			cr_assert_fail("call %ld: %.200s", count, line);
		line += length;
	}
	return count;
}

static void expect_series(const struct rt_toolchain *toolchain, const char *const *options,
			  const char *scenario)
{
	struct rt_recording run = rt_record(rt_test_join(RT_TAKERS, options),
					    rt_hazard(toolchain, RT_ARGV(scenario)));
	cr_expect_eq(count_series(run.trace), strtol(run.result.out, NULL, 10));
}

Test(hazards, a_signal_handler_that_cuts_in_keeps_its_values_apart)
{
	RT_EACH_ENTRY_POINT(toolchain)
	expect_series(toolchain, NULL, "interrupted");
}

Test(hazards, threads_and_children_keep_their_own_and_stay_timed_under_fast)
{
	expect_series(rt_usual_toolchain, RT_TINY_RING, "threads_and_children");
	const char *const *command =
		rt_hazard(rt_penter_toolchain, RT_ARGV("threads_and_children"));
	const char *trace = rt_record(rt_test_join(RT_TAKERS, RT_ARGV("--fast")), command).trace;
	cr_expect_eq(count_series(trace), 25000);
	cr_expect_null(strstr(rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", trace, "--only",
						     "take_series", "--json")),
			      "\"duration_ns\":null"));
}

Test(hazards, the_ring_holds_no_value_that_was_not_asked_for)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *const *command = rt_hazard(toolchain, RT_ARGV("searches_ring"));
		RT_EXPECT_TEXT(rt_record(RT_TAKERS, command).result.out,
			       "asked 1, told 1; secret 0, hush 0, tail 0\n");
		RT_EXPECT_TEXT(rt_record(NULL, command).result.out,
			       "asked 0, told 0; secret 0, hush 0, tail 0\n");
	}
}
