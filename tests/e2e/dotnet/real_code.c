/* The framework, the C# compiler and a web service, traced. */
#include <stdlib.h>

#include "e2e/dotnet/programs.h"
#include "support/files.h"

#define WHOLE_FRAMEWORK RT_ARGV("--module", "System.*")

Test(framework, all_of_it_can_be_traced)
{
	RT_EACH_DOTNET (version) {
		const char *trace =
			rt_record_unharmed(WHOLE_FRAMEWORK,
					   rt_scenario(version, RT_ARGV("Framework.Busy")))
				.trace;
		rt_expect_counts(trace,
				 "Framework.Work 4\n"
				 "System.Collections.Generic.List<Framework.Token>.Add 1000\n"
				 "System.Collections.Generic.List<Framework.Token>.Clear 4\n");
		rt_expect_nothing_lost(trace);
	}
}

/* The scenario prints each method that the JIT refuses, and whether it compiled thousands. */
Test(framework, the_jit_accepts_a_wide_sample_of_its_rewritten_methods)
{
	setenv("DOTNET_ReadyToRun", "0", 1);
	const char *const *words =
		RT_ARGV("Framework.Compile", "System.Private.CoreLib", "System.Private.Xml",
			"System.Linq.Expressions", "System.Net.Http", "System.Text.Json",
			"System.Text.RegularExpressions");
	RT_EACH_DOTNET (version) {
		struct rt_recording recording =
			rt_record_unharmed(WHOLE_FRAMEWORK, rt_scenario(version, words));
		RT_EXPECT_CONTAINS(recording.result.out, "compiled over 5000\n");
		size_t skipped =
			rt_test_json_count(rt_ask("info", recording.trace, NULL), "skipped");
		cr_expect(skipped < 500, "%zu methods were left as they were", skipped);
	}
}

/* Compiles Shop.cs, on one thread so that the calls are the same each time. */
static const char *const *compile_shop(int version)
{
	return rt_test_join(rt_dotnet_compiler(version),
			    RT_ARGV("-parallel-", "-target:library", "-debug:embedded",
				    rt_test_format("-out:%s", rt_test_path("Shop.dll")),
				    rt_source_path("dotnet/Shop.cs")));
}

static const char *record_compiler(int version, const char *const *options)
{
	struct rt_recording recording = rt_record(
		rt_test_join(RT_ARGV("--module", "csc*", "--module", "Microsoft.CodeAnalysis*"),
			     options),
		compile_shop(version));
	cr_assert(recording.result.status == 0, "%s%s", recording.result.out, recording.result.err);
	rt_expect_nothing_lost(recording.trace);
	return recording.trace;
}

Test(compiler, makes_the_same_bytes_with_all_its_assemblies_traced)
{
	const char *output = rt_test_path("Shop.dll"), *untraced = rt_test_path("untraced.dll");
	RT_EACH_DOTNET (version) {
		rt_test_output(compile_shop(version));
		rt_test_output(RT_ARGV("mv", output, untraced));
		json_object *report = rt_ask("report", record_compiler(version, NULL), NULL);
		rt_test_output(RT_ARGV("cmp", output, untraced));
		cr_expect(rt_test_json_count(report, "functions") > 5000);
	}
}

/* These small methods were inlined all over the lexer when it was compiled ahead of time. */
Test(compiler, has_the_same_counts_with_and_without_its_ready_to_run_code)
{
	const char *const *window =
		RT_ARGV("--only", "*.SlidingTextWindow.PeekChar", "--only",
			"*.SlidingTextWindow.AdvanceChar", "--only",
			"*.SlidingTextWindow.get_Position", "--only", "*.Lexer.LexSyntaxToken");
	RT_EACH_DOTNET (version) {
		setenv("DOTNET_ReadyToRun", "0", 1);
		const char *all_jitted = rt_merged_paths(record_compiler(version, window));
		RT_EXPECT_CONTAINS(all_jitted, "SlidingTextWindow.AdvanceChar ");
		setenv("DOTNET_ReadyToRun", "1", 1);
		RT_EXPECT_TEXT(rt_merged_paths(record_compiler(version, window)), all_jitted);
	}
}

Test(service, counts_as_many_handler_calls_as_it_had_requests)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_web_service(version);

		const char *trace = rt_new_trace_path();
		struct rt_test_process *service =
			rt_test_start(rt_record_command(trace, NULL, command));
		const char *address = rt_test_read_line(service);
		RT_EXPECT_TEXT(rt_test_output(rt_test_join(command, RT_ARGV(address, "5000"))),
			       "5000\n");
		cr_expect_eq(rt_test_finish(service).status, 0);

		RT_EXPECT_TEXT(rt_merged_paths(trace), "Service.Later 5000\n"
						       "Service.Main 1\n"
						       "Service.Main;Service.Serve 1\n"
						       "Service.Square 5000\n");
		rt_expect_nothing_lost(trace);
	}
}
