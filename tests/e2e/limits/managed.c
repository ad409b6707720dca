/* The limits that only .NET meets. RT_SOAK=1 fills the journals at their full size. */
#include <stdlib.h>

#include "e2e/attach/attaching.h"
#include "e2e/limits/capped.h"
#include "support/dotnet.h"

static const char *const *limits(const char *scenario, int count)
{
	return rt_test_join(
		RT_ARGV(rt_dotnet_host(RT_OLDEST_DOTNET),
			rt_dotnet_compile(RT_OLDEST_DOTNET, "Limits", RT_ARGV("Limits.cs"), NULL)),
		RT_ARGV(scenario, rt_test_format("%d", count)));
}

static const char *path_of_resumed(int callers)
{
	/* Main() is one of them. */
	const char *trace = rt_record(NULL, limits("callers", callers - 1)).trace;
	rt_expect_nothing_lost(trace);
	return rt_test_shell("'%s' export '%s' --weight calls | grep Resumed", RT_RINGTRACE, trace)
		.out;
}

Test(limits, an_async_call_with_too_many_callers_resumes_under_unknown_ones)
{
	const char *whole = "Limits.Main;";
	for (int i = 1; i < 128; i++)
		whole = rt_test_format("%sLimits.Descend;", whole);
	RT_EXPECT_TEXT(path_of_resumed(128),
		       rt_test_format("%sLimits.Await;Limits.Resumed 1\n", whole));
	RT_EXPECT_TEXT(path_of_resumed(129), "[unknown callers];Limits.Await;Limits.Resumed 1\n");
}

static int resumed_under(const char *root, const char *trace)
{
	return (int)strtol(rt_test_shell("'%s' export '%s' --weight calls | awk '/^%s;.*Resumed/ "
					 "{ calls += $NF } END { print calls + 0 }'",
					 RT_RINGTRACE, trace, root)
				   .out,
			   NULL, 10);
}

Test(limits, async_calls_past_the_limit_on_paths_resume_under_unknown_callers)
{
	/* Each has 126 callers, and shares about 25 of them with an earlier one. */
	const char *trace = rt_record(NULL, limits("paths", 5500)).trace;
	rt_expect_nothing_lost(trace);
	const int known = resumed_under("Limits.Main", trace);
	cr_expect(known > 524288 / 105 && known < 524288 / 100, "%d", known);
	cr_expect_eq(resumed_under(".unknown callers.", trace), 5500 - known);
}

Test(limits, a_threads_stack_grows_sixfold_or_by_the_limit)
{
	RT_EXPECT_TEXT(rt_record(NULL, limits("stack", 100)).result.out, "600\n");
	RT_EXPECT_TEXT(rt_record(NULL, limits("stack", 200)).result.out, "712\n");
}

/* The program does its work while the collector is stopped. */
static struct rt_recording record_unattended(const char *const *options, const char *const *command)
{
	/* The limit on files makes the journals small, and would end the runtime's double mapping.
	 */
	setenv("DOTNET_EnableWriteXorExecute", "0", true);
	if (!rt_soak_count(false, true))
		command = rt_test_join(RT_ARGV("prlimit", "--fsize=10000000"), command);
	const char *trace = rt_new_trace_path();
	struct rt_test_process *recorder =
		rt_test_start(rt_record_command(trace, options, command));
	struct rt_test_result result = rt_finish_unattended(recorder);
	cr_assert(result.status == 0, "%s", result.err);
	return (struct rt_recording){trace, result};
}

Test(limits, compilations_past_the_limit_are_counted)
{
	const int count = rt_soak_count(1000, 40000);
	struct rt_recording past = record_unattended(RT_ARGV("--jit", "--when-full", "drop"),
						     limits("compilations", count));
	RT_EXPECT_CONTAINS(past.result.err, "LOST");
	json_object *answer = rt_ask("jit", past.trace, NULL);
	long stored = 0, lost = rt_test_json_int(answer, "lost_compilations");
	RT_JSON_EACH (compilation, answer, "compilations")
		stored += !!strstr(rt_test_json_string(compilation, "name"), "Limits.Spread<");
	/* The runtime compiles a few methods of its own meanwhile. */
	cr_expect(stored < count && stored + lost >= count && stored + lost < count + 100,
		  "%ld stored, %ld lost", stored, lost);
}

Test(limits, pauses_past_the_limit_are_counted_and_their_time_is_unknown)
{
	const int count = rt_soak_count(1000, 33000);
	const char *trace = record_unattended(NULL, limits("pauses", count)).trace;
	long lost = rt_test_json_int(rt_ask("info", trace, NULL), "lost_pauses");
	cr_expect_geq(lost, count - rt_soak_count(512, 32768));
	struct rt_test_result report =
		rt_test_run(RT_ARGV(RT_RINGTRACE, "report", trace, "--json"));
	RT_EXPECT_CONTAINS(report.err,
			   " pauses of .NET were lost because the collector fell behind");
	json_object *split = rt_test_json_field(
		rt_function(rt_test_json_parse(report.out), "Limits.Main"), "split");
	cr_expect_gt(rt_test_json_int(split, "unknown_ns"), 0);
}
