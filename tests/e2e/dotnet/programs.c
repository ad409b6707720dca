#include "e2e/dotnet/programs.h"

#include <libgen.h>
#include <stdlib.h>

#include "support/files.h"

const char *rt_scenarios(int version)
{
	return rt_dotnet_compile(version, "Scenarios",
				 RT_ARGV("Program.cs", "Framework.cs", "Il.cs", "Jit.cs",
					 "Loads.cs", "Mixed.cs", "Shop.cs", "Stacks.cs",
					 "Throws.cs"),
				 NULL);
}

const char *rt_hello(int version)
{
	return rt_dotnet_compile(version, "Hello", RT_ARGV("Hello.cs"), NULL);
}

const char *rt_inlining(int version)
{
	return rt_dotnet_compile(version, "Inlining", RT_ARGV("Inlining.cs"), NULL);
}

const char *const *rt_scenario(int version, const char *const *words)
{
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), rt_scenarios(version)), words);
}

const char *rt_copy_program(const char *assembly)
{
	static int copies;
	const char *copy = rt_test_path("app %d", ++copies);
	rt_test_output(RT_ARGV("cp", "-r", dirname(rt_test_format("%s", assembly)), copy));
	return copy;
}

const char *const *rt_web_service(int version)
{
	const char *directory =
		rt_copy_program(rt_dotnet_compile(version, "Service", RT_ARGV("Service.cs"), NULL));
	const char *assembly = rt_test_format("%s/Service.dll", directory);
	rt_dotnet_write_config(version, assembly, "Microsoft.AspNetCore.App");
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), assembly), NULL);
}

void rt_build_library(const struct rt_toolchain *toolchain, const char *source, const char *path)
{
	rt_test_output(rt_test_join(RT_ARGV(toolchain->c_compiler, toolchain->optimization, "-g",
					    "-shared", "-fPIC", "-o", path,
					    rt_source_path(rt_test_format("dotnet/%s", source))),
				    rt_hook_flags(toolchain)));
}

bool rt_enter_jit_mode(int mode)
{
	setenv("DOTNET_TieredCompilation", mode == 1 ? "0" : "1", 1);
	return mode < 2;
}

const char *rt_expect_scenario_tree(int version, const char *const *words, const char *expected)
{
	const char *tree = "Program.Main\n", *trace = NULL;
	for (const char *end; (end = strchr(expected, '\n')); expected = end + 1)
		tree = rt_test_format("%s  %.*s\n", tree, (int)(end - expected), expected);
	const char *const *command = rt_scenario(version, words);
	RT_EACH_JIT_MODE (mode) {
		trace = rt_record_unharmed(NULL, command).trace;
		const char *actual = rt_tree_text(trace);
		cr_assert(!strcmp(actual, tree),
			  ".NET %d, JIT mode %d: expected:\n%s\ngot:\n%.4000s", version, mode, tree,
			  actual);
		rt_expect_nothing_lost(trace);
	}
	return trace;
}

void rt_expect_managed_tree(const char *expected)
{
	const char *method = rt_test_format("%.*s", (int)strcspn(expected, "\n"), expected);
	RT_EACH_DOTNET (version)
		rt_expect_scenario_tree(version, RT_ARGV(method), expected);
}

void rt_expect_command_paths(const char *const *options, const char *const *command,
			     const char *expected)
{
	const char *trace = rt_record_unharmed(options, command).trace;
	RT_EXPECT_TEXT(rt_merged_paths(trace), rt_test_sort_lines(expected));
	rt_expect_nothing_lost(trace);
}
