/* The scenarios print their stack traces, so those are held to the untraced ones too. */
#include <signal.h>

#include "e2e/dotnet/programs.h"

#define FIRST " System.InvalidOperationException\n"
#define SECOND " System.FormatException\n"

/* A line for each call that an exception ended: its name, and the type. */
static const char *thrown_calls(const char *trace)
{
	const char *thrown = "";
	RT_JSON_EACH (call, rt_ask("replay", trace, NULL), "calls") {
		if (!strcmp(rt_test_json_string(call, "end"), "thrown"))
			thrown = rt_test_format("%s%s %s\n", thrown,
						rt_test_json_string(call, "name"),
						rt_test_json_string(call, "exception"));
	}
	return thrown;
}

static void expect_thrown(const char *method, const char *calls, const char *thrown)
{
	RT_EACH_DOTNET (version) {
		const char *trace = rt_expect_scenario_tree(
			version, RT_ARGV(method), rt_test_format("%s\n%s", method, calls));
		RT_EXPECT_TEXT(thrown_calls(trace), thrown);
	}
}

/* A filter runs before anything is unwound, so its calls are above the thrower. */
Test(exceptions, filters_run_in_their_usual_order)
{
	expect_thrown("Throws.Filters",
		      "  Throws.Catch\n"
		      "    Throws.Filtered (thrown)\n"
		      "      Throws.Fail (thrown)\n"
		      "        Throws.Declines\n"
		      "        Throws.Breaks (thrown)\n"
		      "      Throws.CleanUp\n",
		      "Throws.Filtered" FIRST "Throws.Fail" FIRST
		      "Throws.Breaks System.ArgumentException\n");
}

Test(exceptions, a_throw_in_a_finally_replaces_the_first)
{
	expect_thrown("Throws.InFinally",
		      "  Throws.Catch\n"
		      "    Throws.Replace (thrown)\n"
		      "      Throws.Fail (thrown)\n"
		      "      Throws.FailAgain (thrown)\n",
		      "Throws.Replace" SECOND "Throws.Fail" FIRST "Throws.FailAgain" SECOND);
}

Test(exceptions, one_that_is_caught_in_a_finally_leaves_the_first_in_flight)
{
	expect_thrown("Throws.CaughtInFinally",
		      "  Throws.Catch\n"
		      "    Throws.Survive (thrown)\n"
		      "      Throws.Fail (thrown)\n"
		      "      Throws.Catch\n"
		      "        Throws.FailAgain (thrown)\n",
		      "Throws.Survive" FIRST "Throws.Fail" FIRST "Throws.FailAgain" SECOND);
}

Test(exceptions, a_rethrow_keeps_its_type)
{
	expect_thrown("Throws.Again",
		      "  Throws.Catch\n"
		      "    Throws.Rethrow (thrown)\n"
		      "      Throws.OutOfStock.OutOfStock\n"
		      "      Throws.CleanUp\n",
		      "Throws.Rethrow Throws.OutOfStock\n");
}

Test(exceptions, one_may_cross_the_native_frames_of_the_runtime)
{
	expect_thrown("Throws.ThroughRuntime",
		      "  Throws.Catch\n"
		      "    Throws.Reflect (thrown)\n"
		      "      Throws.Fail (thrown)\n",
		      "Throws.Reflect System.Reflection.TargetInvocationException\n"
		      "Throws.Fail" FIRST);
}

Test(exceptions, an_async_method_hands_its_own_to_the_task)
{
	RT_EACH_DOTNET (version) {
		const char *trace =
			rt_record_unharmed(NULL, rt_scenario(version, RT_ARGV("Throws.Awaited")))
				.trace;
		RT_EXPECT_TEXT(thrown_calls(trace), "Throws.FailLater" FIRST "Throws.Fail" FIRST);
	}
}

Test(exceptions, stack_traces_keep_their_lines)
{
	expect_thrown("Throws.Lines",
		      "  Throws.Pick\n"
		      "  Throws.Pick (thrown)\n"
		      "  Throws.Pick (thrown)\n"
		      "  Throws.Pick (thrown)\n"
		      "    Throws.Pick (thrown)\n"
		      "  Throws.Pick (thrown)\n",
		      "Throws.Pick System.DivideByZeroException\n"
		      "Throws.Pick System.IndexOutOfRangeException\n"
		      "Throws.Pick System.NullReferenceException\n"
		      "Throws.Pick System.NullReferenceException\n"
		      "Throws.Pick System.NotSupportedException\n");
}

Test(exceptions, the_report_counts_the_calls_that_they_ended)
{
	RT_EACH_DOTNET (version) {
		struct rt_recording recording =
			rt_record(NULL, rt_scenario(version, RT_ARGV("Throws.Lines")));
		RT_EXPECT_CONTAINS(recording.result.out, "Throws.cs:line ");
		json_object *report = rt_ask("report", recording.trace, NULL);
		json_object *pick = rt_function(report, "Throws.Pick");
		cr_expect_eq(rt_test_json_int(pick, "calls"), 6);
		cr_expect_eq(rt_test_json_int(pick, "thrown_calls"), 5);
		cr_expect_eq(rt_test_json_int(rt_function(report, "Throws.Lines"), "thrown_calls"),
			     0);
	}
}

Test(exceptions, an_unhandled_one_ends_the_program_as_usual_and_the_last_call_is_kept)
{
	RT_EACH_DOTNET (version) {
		struct rt_recording recording =
			rt_record_unharmed(NULL, rt_scenario(version, RT_ARGV("Throws.Unhandled")));
		cr_expect_eq(recording.result.status, 128 + SIGABRT);
		RT_EXPECT_TEXT(rt_merged_paths(recording.trace),
			       "Program.Main 1\n"
			       "Program.Main;Throws.Unhandled 1\n"
			       "Program.Main;Throws.Unhandled;Throws.Fail 1\n");
	}
}
