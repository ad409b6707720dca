/* What cannot be traced, or not in full, runs unharmed, and ringtrace says why. */
#include <stdlib.h>
#include <unistd.h>

#include "e2e/dotnet/programs.h"
#include "support/files.h"

/* Both `record` and the trace itself must have each of the words. */
static struct rt_recording expect_notice(const char *const *command, const char *tree,
					 const char *const *words)
{
	struct rt_recording recording = rt_record_unharmed(NULL, command);
	cr_expect_eq(recording.result.status, 0);
	RT_EXPECT_TEXT(rt_tree_text(recording.trace), tree);
	json_object *info = rt_ask("info", recording.trace, NULL);
	const char *notices = json_object_to_json_string_ext(rt_test_json_field(info, "notices"),
							     JSON_C_TO_STRING_NOSLASHESCAPE);
	for (; *words; words++) {
		RT_EXPECT_CONTAINS(recording.result.err, *words);
		RT_EXPECT_CONTAINS(notices, *words);
	}
	return recording;
}

static const char *const *hello(int version)
{
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), rt_hello(version)), NULL);
}

Test(obstacles, another_profiler_keeps_its_slot)
{
	const char *library = rt_test_path("libother.so");
	rt_build_library(&rt_hookless_toolchain, "other_profiler.c", library);
	RT_EACH_DOTNET (version) {
		const char *const *command = hello(version);
		setenv("CORECLR_ENABLE_PROFILING", "1", 1);
		setenv("CORECLR_PROFILER", "{11111111-2222-3333-4444-555555555555}", 1);
		setenv("CORECLR_PROFILER_PATH", library, 1);
		RT_EXPECT_TEXT(expect_notice(command, "", RT_ARGV("profiler", "CORECLR_PROFILER"))
				       .result.out,
			       "the other profiler was asked\n25\n");
		unsetenv("CORECLR_ENABLE_PROFILING");
	}
}

static void expect_switched_off_by(const char *variable)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = hello(version);
		setenv(variable, "0", 1);
		expect_notice(command, "", RT_ARGV(variable));
		/* A script may set it where `record` cannot see it. */
		unsetenv(variable);
		const char *script = rt_test_format("%s=0 exec \"$@\"", variable);
		expect_notice(rt_test_join(RT_ARGV("sh", "-c", script, "sh"), command), "",
			      RT_ARGV(variable));
	}
}

Test(obstacles, diagnostics_are_switched_off)
{
	expect_switched_off_by("DOTNET_EnableDiagnostics");
}

Test(obstacles, profilers_are_switched_off)
{
	expect_switched_off_by("DOTNET_EnableDiagnostics_Profiler");
}

/* The SDK holds no NativeAOT compiler, so a C program with its mark stands in. */
Test(obstacles, native_aot_has_no_profiler)
{
	const char *program = rt_test_path("ahead");
	rt_test_output(RT_ARGV(rt_hookless_toolchain.c_compiler, "-s", "-o", program,
			       "-Wl,--export-dynamic-symbol=DotNetRuntimeDebugHeader",
			       rt_source_path("dotnet/native_aot.c")));
	expect_notice(RT_ARGV(program), "", RT_ARGV("NativeAOT"));
}

Test(obstacles, the_runtime_is_too_old)
{
	/* This runtime is older than the ICU that it may find. */
	setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1", 1);
	expect_notice(hello(RT_TOO_OLD_DOTNET), "", RT_ARGV(".NET 8"));
}

/* Replaces Hello's PDB with `other`, or with nothing. */
static void expect_no_lines(int version, const char *other, const char *cause)
{
	const char *directory = rt_copy_program(rt_hello(version));
	const char *pdb = rt_test_format("%s/Hello.pdb", directory);
	cr_assert(unlink(pdb) == 0);
	if (other)
		rt_test_output(RT_ARGV("cp", other, pdb));
	const char *assembly = rt_test_format("%s/Hello.dll", directory);
	const char *trace = expect_notice(RT_ARGV(rt_dotnet_host(version), assembly), RT_HELLO_TREE,
					  RT_ARGV("Hello.", cause))
				    .trace;
	json_object *row = rt_function(rt_ask("report", trace, NULL), "Hello.Square");
	RT_EXPECT_TEXT(rt_test_json_string(row, "file"), "");
	cr_expect_eq(rt_test_json_int(row, "line"), 0);
}

Test(obstacles, a_missing_pdb_costs_only_the_lines)
{
	RT_EACH_DOTNET (version)
		expect_no_lines(version, NULL, "no PDB");
}

Test(obstacles, a_pdb_from_another_build_gives_no_wrong_lines)
{
	const char *directory = rt_copy_program(rt_scenarios(RT_OLDEST_DOTNET));
	RT_EACH_DOTNET (version)
		expect_no_lines(version, rt_test_format("%s/Scenarios.pdb", directory),
				"another build");
}

Test(obstacles, an_embedded_pdb_needs_no_file)
{
	RT_EACH_DOTNET (version) {
		const char *assembly = rt_dotnet_compile(version, "Hello", RT_ARGV("Hello.cs"),
							 RT_ARGV("-debug:embedded"));
		const char *trace =
			rt_record(NULL, RT_ARGV(rt_dotnet_host(version), assembly)).trace;
		cr_expect_eq(rt_test_json_count(rt_ask("info", trace, NULL), "notices"), 0);
		json_object *row = rt_function(rt_ask("report", trace, NULL), "Hello.Square");
		RT_EXPECT_TEXT(rt_test_json_string(row, "file"), rt_source_path("dotnet/Hello.cs"));
		cr_expect_eq(rt_test_json_int(row, "line"), 6);
	}
}

Test(obstacles, a_missing_pdb_is_told_of_whatever_the_application_is_called)
{
	RT_EACH_DOTNET (version) {
		const char *built =
			rt_dotnet_compile(version, "Microsoft.Hello", RT_ARGV("Hello.cs"), NULL);
		const char *stem = rt_test_format("%s/Microsoft.Hello", rt_copy_program(built));
		cr_assert(unlink(rt_test_format("%s.pdb", stem)) == 0);
		expect_notice(RT_ARGV(rt_dotnet_host(version), rt_test_format("%s.dll", stem)),
			      RT_HELLO_TREE, RT_ARGV("Microsoft.Hello.dll has no PDB"));
	}
}

static const char *const *plugin_from_memory(int version, const char *debug_flag)
{
	const char *plugin = rt_dotnet_compile(RT_OLDEST_DOTNET, "First", RT_ARGV("Plugin.cs"),
					       RT_ARGV("-target:library", debug_flag));
	return rt_scenario(version, RT_ARGV("Loads.FromBytes", plugin));
}

Test(obstacles, many_missing_pdbs_make_two_notices)
{
	const char *const *words = rt_test_join(RT_ARGV("Loads.Keep"), NULL);
	const char *built = rt_dotnet_compile(RT_OLDEST_DOTNET, "First", RT_ARGV("Plugin.cs"),
					      RT_ARGV("-target:library", "-debug:portable"));
	for (int i = 0; i < 4; i++) {
		const char *directory = rt_copy_program(built);
		cr_assert(unlink(rt_test_format("%s/First.pdb", directory)) == 0);
		words = rt_test_join(words, RT_ARGV(rt_test_format("%s/First.dll", directory)));
	}
	struct rt_recording run = rt_record(NULL, rt_scenario(RT_OLDEST_DOTNET, words));
	cr_expect_eq(rt_test_json_count(rt_ask("info", run.trace, NULL), "notices"), 2);
	RT_EXPECT_CONTAINS(run.result.err, "other assemblies have no PDB");
}

Test(obstacles, an_assembly_from_memory_is_said_to_be_so)
{
	RT_EACH_DOTNET (version)
		expect_notice(plugin_from_memory(version, "-debug:portable"),
			      "Program.Main\n"
			      "  Loads.FromBytes\n"
			      "    First.Plugin.Run\n"
			      "      First.Plugin.Step\n",
			      RT_ARGV("First.dll was loaded from memory"));
}

Test(obstacles, an_assembly_from_memory_has_the_lines_of_its_embedded_pdb)
{
	RT_EACH_DOTNET (version) {
		const char *trace =
			rt_record(NULL, plugin_from_memory(version, "-debug:embedded")).trace;
		cr_expect_eq(rt_test_json_count(rt_ask("info", trace, NULL), "notices"), 0);
		json_object *row = rt_function(rt_ask("report", trace, NULL), "First.Plugin.Step");
		RT_EXPECT_TEXT(
			rt_test_format("%s %s:%ld", rt_test_json_string(row, "module"),
				       rt_test_json_string(row, "file"),
				       rt_test_json_int(row, "line")),
			rt_test_format("First.dll %s:10", rt_source_path("dotnet/Plugin.cs")));
	}
}

/* .NET 10 has this behind switches. */
Test(obstacles, a_method_that_the_runtime_suspends_is_listed_and_its_callees_are_traced)
{
	const char *program =
		rt_dotnet_compile(RT_NEWEST_DOTNET, "RuntimeAsync", RT_ARGV("RuntimeAsync.cs"),
				  RT_ARGV("-features:runtime-async=on", "-nowarn:SYSLIB5007"));
	setenv("DOTNET_RuntimeAsync", "1", 1);
	const char *trace =
		rt_record_unharmed(NULL, RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), program)).trace;
	RT_EXPECT_TEXT(rt_tree_text(trace), "RuntimeAsync.Main\n"
					    "  RuntimeAsync.Twice\n");
	const char *info = rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace));
	RT_EXPECT_CONTAINS(info, "RuntimeAsync.Later");
	RT_EXPECT_CONTAINS(info, "runtime-async");
}
