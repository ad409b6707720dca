/* What --jit records, and how `ringtrace jit` shows it. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/dotnet/resident.h"
#include "e2e/service/daemon.h"
#include "support/files.h"

#define JIT RT_ARGV("--jit")
#define SMALL_USES                                   \
	"Callers.Handler < Callees.Small: inlined\n" \
	"Callers.Small < Callees.Small: inlined\n"

/* With no tiers, unless the test has chosen. */
static const char *const *program(int version, const char *word)
{
	const char *assembly = rt_inlining(version);
	setenv("DOTNET_TieredCompilation", "0", 0);
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), assembly, word), NULL);
}

static const char *decisions(const char *trace, const char *const *options)
{
	const char *text = "";
	json_object *answer = rt_ask("jit", trace, options);
	cr_expect_eq(rt_test_json_int(answer, "lost_compilations"), 0);
	RT_JSON_EACH (decision, answer, "inlining")
		text = rt_test_format("%s%s < %s: %s\n", text,
				      rt_test_json_string(decision, "inliner"),
				      rt_test_json_string(decision, "inlinee"),
				      rt_test_json_bool(decision, "inlined")
					      ? "inlined"
					      : rt_test_json_string(decision, "reason"));
	return rt_test_sort_lines(text);
}

static const char *column(json_object *answer, const char *array, const char *key)
{
	const char *text = "";
	RT_JSON_EACH (row, answer, array)
		text = rt_test_format("%s%s\n", text,
				      json_object_get_string(rt_test_json_field(row, key)));
	return text;
}

Test(jit, decisions_can_be_asked_from_either_side_and_the_framework_is_hidden)
{
	RT_EACH_DOTNET (version) {
		const char *trace = rt_record_unharmed(JIT, program(version, NULL)).trace;
		cr_expect_eq(rt_test_json_int(rt_ask("report", trace, NULL), "events"), 0);
		RT_EXPECT_TEXT(decisions(trace, RT_ARGV("Callees.Small")), SMALL_USES);
		RT_EXPECT_TEXT(
			decisions(trace, RT_ARGV("Callers.Handler")),
			"Callers.Handler < Callees.Barred: within catch region\n"
			"Callers.Handler < Callees.Small: inlined\n"
			"Inlining.CallAll < Callers.Handler: noinline per IL/cached result\n");
		cr_expect_null(strstr(decisions(trace, NULL), "System."));
		const char *count = "Callers.Framework < "
				    "System.Collections.Generic.List<int>.get_Count: inlined\n";
		RT_EXPECT_CONTAINS(decisions(trace, RT_ARGV("--framework")), count);
		RT_EXPECT_TEXT(decisions(trace, RT_ARGV("*<int>.get_Count")), count);
		RT_EXPECT_CONTAINS(
			RT_RUN("jit", trace, "Callees.Large").out,
			"  where it went:\n"
			"    refused in    Callers.Large (optimized): too many il bytes\n"
			"    refused in    Callers.LargeAgain (optimized): noinline per IL/cached "
			"result; at first: too many il bytes\n"
			"\nWhat the reasons mean:\n"
			"  too many il bytes: move its rare paths");
		rt_expect_refusal(RT_RUN("jit", trace, "Callees.Smal"), 1,
				  RT_ARGV("did you mean", "Callees.Small"));
	}
}

Test(jit, every_tier_is_stored_and_only_optimized_code_is_disassembled)
{
	setenv("DOTNET_TieredCompilation", "1", 1);
	setenv("DOTNET_TieredPGO", "0", 1);
	RT_EACH_DOTNET (version) {
		const char *trace = rt_record(JIT, program(version, "tiers")).trace;
		RT_EXPECT_TEXT(column(rt_ask("jit", trace, RT_ARGV("Inlining.IsHot")),
				      "compilations", "tier"),
			       "tier 0\ntier 1\n");
		RT_EXPECT_TEXT(column(rt_ask("jit", trace, RT_ARGV("--asm", "Inlining.Loop")),
				      "compilations", "tier"),
			       "tier 1 OSR\n");
		RT_EXPECT_TEXT(decisions(trace, RT_ARGV("Callees.Small")),
			       "Inlining.Loop < Callees.Small: inlined\n");
	}
}

Test(jit, methods_have_the_names_that_their_calls_have)
{
	setenv("DOTNET_TieredCompilation", "1", 1);
	RT_EACH_DOTNET (version) {
		const char *trace =
			rt_record(RT_ARGV("--jit", "--only", "*"), program(version, "names")).trace;
		const char *called = column(rt_ask("report", trace, NULL), "functions", "name");
		RT_EXPECT_CONTAINS(called, ".Map<int>\n");
		/* The body of an async method is compiled apart, but is no call of its own. */
		RT_EXPECT_TEXT(
			rt_test_sort_lines(
				column(rt_ask("jit", trace, NULL), "compilations", "name")),
			rt_test_sort_lines(rt_test_format("%sShop.Names.Load [async]\n", called)));
	}
}

Test(jit, only_what_is_asked_for_is_instrumented_and_it_is_marked)
{
	const char *trace = rt_record(RT_ARGV("--jit", "--only", "Callees.Small"),
				      program(RT_NEWEST_DOTNET, NULL))
				    .trace;
	rt_expect_counts(trace, "Callees.Small 2\n");
	RT_JSON_EACH (version, rt_ask("jit", trace, NULL), "compilations") {
		const char *name = rt_test_json_string(version, "name");
		cr_expect_eq(rt_test_json_bool(version, "instrumented"),
			     strcmp(name, "Callees.Small") == 0, "%s", name);
	}
	RT_EXPECT_CONTAINS(RT_RUN("jit", trace, "Callers.Handler").out,
			   "[instrumented]: ringtrace's probe keeps it out of line");
}

Test(jit, code_has_its_lines_and_targets_after_the_program_is_gone)
{
	RT_EACH_DOTNET (version) {
		const char *debug = rt_dotnet_compile(version, "Inlining", RT_ARGV("Inlining.cs"),
						      RT_ARGV("-optimize-"));
		const char *copy = rt_copy_program(debug);
		const char *trace = rt_record(JIT, RT_ARGV(rt_dotnet_host(version),
							   rt_test_format("%s/Inlining.dll", copy)))
					    .trace;
		rt_test_output(RT_ARGV("rm", "-r", copy));
		json_object *code =
			rt_test_json_at(rt_ask("jit", trace, RT_ARGV("--asm", "Callers.Barred")),
					"compilations", 0);
		const char *calls = "";
		RT_JSON_EACH (instruction, code, "instructions") {
			const char *target =
				json_object_get_string(rt_test_json_field(instruction, "target"));
			if (target && strcmp(target, "Callees.Barred") == 0)
				calls = rt_test_format(
					"%s%s:%ld\n", calls,
					basename(rt_test_json_string(instruction, "file")),
					rt_test_json_int(instruction, "line"));
		}
		RT_EXPECT_TEXT(calls, "Inlining.cs:1000\nInlining.cs:1001\n");
		RT_EXPECT_CONTAINS(RT_RUN("jit", trace, "--asm", "Callers.Barred").out,
				   "Inlining.cs:1001\n");
	}
}

Test(jit, an_attached_recording_has_what_is_compiled_during_it)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *process = rt_test_start(program(version, "wait"));
		RT_EXPECT_TEXT(rt_test_read_line(process), "ready");
		rt_detach(rt_attach(rt_test_pid(process), JIT));
		struct rt_attached attached = rt_attach(rt_test_pid(process), JIT);
		cr_expect_eq(rt_test_finish(process).status, 0);
		cr_expect_eq(rt_test_finish(attached.ringtrace).status, 0);
		RT_EXPECT_TEXT(decisions(attached.trace, RT_ARGV("Callees.Small")), SMALL_USES);
	}
}

Test(jit, the_daemon_records_it_too)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_test_result result =
		rt_test_run(rt_test_join(RT_ARGV(RT_RINGTRACE, "record", "--daemon", "--jit", "--"),
					 program(RT_NEWEST_DOTNET, NULL)));
	RT_EXPECT_CONTAINS(result.err, " compilations (");
	const char *id = rt_test_json_string(rt_test_json_at(RT_ASK("ls"), "traces", 0), "id");
	RT_EXPECT_TEXT(decisions(id, RT_ARGV("Callees.Small")), SMALL_USES);
	rt_daemon_stop(daemon, SIGTERM);
}

/* With no tiers it makes tens of thousands of decisions. */
Test(jit, the_compiler_is_unharmed_and_nothing_is_lost)
{
	const char *const *compile =
		rt_test_join(rt_dotnet_compiler(RT_NEWEST_DOTNET),
			     RT_ARGV(rt_test_format("-out:%s", rt_test_path("Hello.dll")),
				     rt_source_path("dotnet/Hello.cs")));
	setenv("DOTNET_TieredCompilation", "0", 1);
	struct rt_recording recording = rt_record(JIT, compile);
	cr_assert_eq(recording.result.status, 0, "%s", recording.result.err);
	json_object *answer = rt_ask("jit", recording.trace, NULL);
	cr_expect_eq(rt_test_json_int(answer, "lost_compilations"), 0);
	cr_expect_gt(rt_test_json_count(answer, "compilations"), 100);
}

Test(jit, a_trace_or_a_program_without_it_gets_the_way_out)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET),
						    rt_hello(RT_NEWEST_DOTNET)))
				    .trace;
	rt_expect_refusal(RT_RUN("jit", trace), 1, RT_ARGV("ringtrace record --jit"));
	RT_EXPECT_CONTAINS(rt_record(JIT, RT_ARGV("true")).result.err, "no .NET runtime");
}
