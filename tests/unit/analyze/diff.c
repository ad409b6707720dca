/* `diff`, on made-up runs: each kind of noise, and each kind of regression. */
#include "support/command.h"
#include "support/json.h"
#include "unit/trace/script.h"

#define DIFF(...) rt_test_run(RT_ARGV(RT_RINGTRACE, "diff", __VA_ARGS__))

enum {
	MS = 1000000,
	HELPERS = 12,
};

/* `main` calls `work` and `other` in turn. Zeros stand for the usual figures. */
struct run {
	int calls;
	uint64_t work_ns, other_ns;
	/* So many of the calls to `work` take this much longer. */
	int delayed;
	uint64_t delay_ns;
	/* Twelve more functions take this long, a thousand times each. */
	uint64_t helper_ns;
	const char *work_name;
};

static const char *write_run(uint64_t process, struct run run)
{
	RT_SCRIPT script = {
		.process = process,
		.names = RT_ARGV("main", run.work_name ?: "work", "other", "a", "b", "c", "d", "e",
				 "f", "g", "h", "i", "j", "k", "l"),
	};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	for (int i = 0; i < (run.calls ?: 1000); i++)
		rt_script_call(&script, 2,
			       (run.work_ns ?: 50000) + (i < run.delayed ? run.delay_ns : 0));
	for (int i = 0; i < 1000; i++) {
		rt_script_call(&script, 3, run.other_ns ?: 50000);
		for (int helper = 0; run.helper_ns && helper < HELPERS; helper++)
			rt_script_call(&script, 4 + helper, run.helper_ns);
	}
	rt_script_leave(&script, 0);
	return rt_script_finish(&script);
}

/* The exit status, and the verdicts that are not "same". */
static const char *judge(struct run old, struct run new, const char *threshold)
{
	struct rt_test_result result =
		DIFF(write_run(1, old), write_run(2, new), "--json", "--fail-on", threshold);
	const char *text = rt_test_format("%d", result.status);
	RT_JSON_EACH (function, rt_test_json_parse(result.out), "functions") {
		const char *verdict = rt_test_json_string(function, "verdict");
		if (strcmp(verdict, "same") != 0)
			text = rt_test_format("%s, %s %s", text,
					      rt_test_json_string(function, "name"), verdict);
	}
	return text;
}

Test(diff, prints_both_runs_with_the_regression_first)
{
	struct rt_test_result result = DIFF(
		write_run(1, (struct run){0}),
		write_run(2, (struct run){.work_ns = 60000, .other_ns = 30000}), "--fail-on=10%");
	RT_EXPECT_TEXT(
		result.out,
		"  self +/-    total      now  change         calls           now  function\n"
		"  -10.0 ms   100 ms  90.0 ms    -10%         2,001         2,001  (all)\n"
		"  +10.0 ms  50.0 ms  60.0 ms    +20%         1,000         1,000  work  [slower]\n"
		"  -20.0 ms  50.0 ms  30.0 ms    -40%         1,000         1,000  other  "
		"[faster]\n"
		"     +0 ns   100 ms  90.0 ms    -10%             1             1  main\n");
	RT_EXPECT_TEXT(result.err,
		       "ringtrace: 1 function grew by more than 10%: work took 60.0 ms, "
		       "against 50.0 ms\n");
	cr_expect_eq(result.status, 1);
}

Test(diff, a_real_regression_fails)
{
	const struct run usual = {0};
	RT_EXPECT_TEXT(judge(usual, (struct run){.work_ns = 58000}, "10%"), "1, work slower");
	RT_EXPECT_TEXT(judge(usual, (struct run){.calls = 1200}, "10%"), "1, work more_calls");
	RT_EXPECT_TEXT(judge(usual, (struct run){.delayed = 200, .delay_ns = MS}, "10%"),
		       "1, work slower, main slower");
	RT_EXPECT_TEXT(judge((struct run){1, .work_ns = 50 * MS},
			     (struct run){1, .work_ns = 100 * MS}, "10%"),
		       "1, work slower");
	RT_EXPECT_TEXT(judge((struct run){.helper_ns = 1000},
			     (struct run){.work_ns = 58000, .helper_ns = 1000}, "10%"),
		       "1, work slower");
}

Test(diff, growth_within_the_threshold_and_gains_pass)
{
	const struct run usual = {0};
	RT_EXPECT_TEXT(judge(usual, (struct run){.work_ns = 54000}, "10%"), "0");
	RT_EXPECT_TEXT(judge(usual, (struct run){.work_ns = 100000}, "150%"), "0");
	RT_EXPECT_TEXT(judge(usual, (struct run){.work_ns = 40000}, "10%"), "0, work faster");
	RT_EXPECT_TEXT(judge(usual, (struct run){.calls = 700}, "10%"), "0, work fewer_calls");
}

Test(diff, noise_passes)
{
	const struct run usual = {0};
	/* The scheduler's hiccups. */
	RT_EXPECT_TEXT(judge(usual, (struct run){.delayed = 4, .delay_ns = 10 * MS}, "10%"), "0");
	/* A busy neighbour, for a part of the run and for all of it. */
	RT_EXPECT_TEXT(judge(usual, (struct run){.delayed = 600, .delay_ns = 20000}, "10%"), "0");
	RT_EXPECT_TEXT(judge((struct run){.helper_ns = 1000},
			     (struct run){.work_ns = 65000, .other_ns = 65000, .helper_ns = 1300},
			     "10%"),
		       "0");
	/* A loop that spins until a deadline. */
	RT_EXPECT_TEXT(judge(usual, (struct run){.calls = 2000, .work_ns = 25000}, "10%"), "0");
	/* What is too small to matter. */
	RT_EXPECT_TEXT(judge((struct run){.work_ns = 100}, (struct run){.work_ns = 400}, "10%"),
		       "0");
}

Test(diff, a_renamed_function_is_no_regression_and_a_filter_may_name_either)
{
	const struct run usual = {0}, renamed = {.work_name = "=\033toil"};
	RT_EXPECT_TEXT(judge(usual, renamed, "10%"), "0, =\033toil added, work removed");
	const char *text = DIFF(write_run(1, usual), write_run(2, renamed), "--only=*toil").out;
	RT_EXPECT_CONTAINS(text, "  =\\x1btoil  [added]\n");
	RT_EXPECT_CONTAINS(DIFF(write_run(1, usual), write_run(2, renamed), "--only=wrok").err,
			   "no function in the trace matches 'wrok'; did you mean 'work'?");
}

Test(diff, what_cannot_be_judged_does_not_pass)
{
	const char *old = write_run(1, (struct run){0}), *new = write_run(2, (struct run){0});
	struct rt_test_result result = DIFF(old, new, "--fail-on=10");
	cr_expect_eq(result.status, 2);
	RT_EXPECT_TEXT(result.err, "ringtrace: --fail-on: '10' is not a percentage, such as 10%\n");

	result = DIFF(old, new, "--fail-on=10%", "--longer-than=1s");
	cr_expect_eq(result.status, 1);
	RT_EXPECT_CONTAINS(result.out,
			   "(all)\n\nNo function is in both traces, so none was compared.\n");

	size_t size;
	const char *bytes = rt_test_read_file(new, &size);
	rt_test_write_file(new, bytes, size - 1);
	result = DIFF(old, new, "--fail-on=10%");
	cr_expect_eq(result.status, 1);
	RT_EXPECT_CONTAINS(result.err, "cannot judge, as the new trace is not whole");
	cr_expect_eq(DIFF(old, new).status, 0);
}

Test(diff, a_note_says_which_trace_it_is_about)
{
	const char *cut = write_run(2, (struct run){0});
	cr_assert_eq(rt_test_shell("truncate -s -1 '%s'", cut).status, 0);
	const char *whole = write_run(1, (struct run){0});
	RT_EXPECT_CONTAINS(DIFF(whole, cut).err,
			   rt_test_format("ringtrace: new trace: %s was", cut));
	RT_EXPECT_CONTAINS(DIFF(cut, whole).err,
			   rt_test_format("ringtrace: old trace: %s was", cut));
}
