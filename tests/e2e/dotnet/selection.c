/* --only, --skip and --module choose the methods. */
#include "e2e/dotnet/programs.h"
#include "support/files.h"

static const char *const *members(int version)
{
	return rt_scenario(version, RT_ARGV("Shop.Scenes.Members"));
}

Test(selection, only_keeps_the_methods_that_match)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_ARGV("--only", "Shop.Cart.Line.*", "--only", "*.Add"),
					members(version),
					"Shop.Cart.Add 1\n"
					"Shop.Cart.Add 2\n"
					"Shop.Cart.Line.Line 1\n"
					"Shop.Cart.Line.Total 1\n");
}

Test(selection, skip_takes_from_what_only_keeps)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_ARGV("--only", "Shop.*", "--skip", "Shop.Cart.*"),
					members(version),
					"Shop.Scenes.Members 1\n"
					"Shop.Scenes.Members;Shop.Util.Größe计算 1\n");
}

Test(selection, one_instantiation_can_be_chosen)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_ARGV("--only", "Shop.Box<string>.*", "--only",
						"Shop.Box<int[]>.IsEmpty", "--skip", "*.Box"),
					rt_scenario(version, RT_ARGV("Shop.Scenes.Generics")),
					"Shop.Box<string>.Get 1\n"
					"Shop.Box<string>.IsEmpty 1\n"
					"Shop.Box<int[]>.IsEmpty 1\n");
}

Test(selection, an_async_method_or_an_iterator_is_chosen_with_its_body)
{
	RT_EACH_DOTNET (version) {
		rt_expect_command_paths(RT_ARGV("--only", "Shop.Cart.Load"),
					rt_scenario(version, RT_ARGV("Shop.Scenes.Async")),
					"Shop.Cart.Load 1\n");
		rt_expect_command_paths(
			RT_ARGV("--only", "Shop.Cart.*", "--skip", "Shop.Cart.Items"),
			rt_scenario(version, RT_ARGV("Shop.Scenes.Iterator")),
			"Shop.Cart.Cart 1\n");
	}
}

Test(selection, module_adds_to_the_assemblies_of_the_application)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_ARGV("--module", "System.Console*", "--only", "Hello.*",
						"--only", "System.Console.WriteLine"),
					RT_ARGV(rt_dotnet_host(version), rt_hello(version)),
					"Hello.Main 1\n"
					"Hello.Main;Hello.Square 2\n"
					"Hello.Main;System.Console.WriteLine 1\n");
}

Test(selection, the_program_itself_is_traced_even_with_the_key_of_a_framework)
{
	const char *key = rt_test_path("framework.snk");
	const char *writer = rt_dotnet_compile(RT_OLDEST_DOTNET, "FrameworkKey",
					       RT_ARGV("FrameworkKey.cs"), NULL);
	rt_test_output(RT_ARGV(rt_dotnet_host(RT_OLDEST_DOTNET), writer, key));
	const char *program = rt_test_path("Hello.dll");
	rt_test_output(rt_test_join(rt_dotnet_compiler(RT_OLDEST_DOTNET),
				    RT_ARGV("-publicsign", rt_test_format("-keyfile:%s", key),
					    rt_test_format("-out:%s", program),
					    rt_source_path("dotnet/Hello.cs"))));
	RT_EACH_DOTNET (version) {
		rt_dotnet_write_config(version, program, "Microsoft.NETCore.App");
		RT_EXPECT_TEXT(
			rt_tree_text(
				rt_record(NULL, RT_ARGV(rt_dotnet_host(version), program)).trace),
			RT_HELLO_TREE);
	}
}

/* The JIT's own line about the method, with the sizes of its IL and of its code. */
static const char *compiled_square(const char *const *command)
{
	const char *log = rt_test_path("jit.log");
	rt_test_write_text(log, "");
	rt_test_output(rt_test_join(RT_ARGV("env", "DOTNET_JitDisasmSummary=1",
					    rt_test_format("DOTNET_JitStdOutFile=%s", log)),
				    command));
	return rt_test_output(RT_ARGV("grep", "-o", "Hello:Square.*", log));
}

Test(selection, a_method_that_is_not_chosen_is_not_touched)
{
	RT_EACH_DOTNET (version) {
		const char *const *hello = RT_ARGV(rt_dotnet_host(version), rt_hello(version));
		const char *untraced = compiled_square(hello);
		const char *const *skipping = rt_record_command(
			rt_new_trace_path(), RT_ARGV("--skip", "Hello.Square"), hello);
		RT_EXPECT_TEXT(compiled_square(skipping), untraced);
		cr_expect_str_neq(
			compiled_square(rt_record_command(rt_new_trace_path(), NULL, hello)),
			untraced);
	}
}

Test(selection, thousands_of_patterns_do_not_hold_up_the_program)
{
	const char *options[4000] = {"--module=System.Private.CoreLib", "--only=Hello.*"};
	for (int i = 2; i < 3999; i++)
		options[i] = rt_test_format("--only=System.X%d", i);
	const char *trace = rt_new_trace_path();
	const char *const *command = RT_ARGV("prlimit", "--cpu=5", rt_dotnet_host(RT_OLDEST_DOTNET),
					     rt_hello(RT_OLDEST_DOTNET));
	struct rt_test_result result = rt_test_run(rt_record_command(trace, options, command));
	RT_EXPECT_TEXT(result.out, "25\n");
	rt_expect_counts(trace, "Hello.Main 1\nHello.Square 2\n");
}

static void expect_no_match(const char *option, const char *pattern, const char *near_name)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_result result =
			rt_record(RT_ARGV(option, pattern), members(version)).result;
		cr_expect(result.status == 125, "status %d:\n%s", result.status, result.err);
		RT_EXPECT_TEXT(result.out, rt_test_output(members(version)));
		RT_EXPECT_CONTAINS(result.err, pattern);
		RT_EXPECT_CONTAINS(result.err, near_name);
	}
}

Test(selection, a_pattern_that_matches_no_method_suggests_near_names)
{
	expect_no_match("--only", "Shop.Cart.Abb", "Shop.Cart.Add");
}

Test(selection, a_pattern_that_skips_no_method_is_an_error_too)
{
	expect_no_match("--skip", "Shop.Cart.Abb", "Shop.Cart.Add");
}

Test(selection, a_pattern_that_matches_no_assembly_suggests_near_names)
{
	expect_no_match("--module", "System.Konsole", "System.Console");
}

Test(selection, the_failure_of_the_command_outranks_a_pattern_that_matches_nothing)
{
	RT_EACH_DOTNET (version) {
		struct rt_recording recording =
			rt_record_unharmed(RT_ARGV("--only", "Throws.Feil"),
					   rt_scenario(version, RT_ARGV("Throws.Unhandled")));
		RT_EXPECT_CONTAINS(recording.result.err, "Throws.Feil");
	}
}

Test(selection, a_budget_mutes_a_hot_tiny_method_and_keeps_its_callers_exact)
{
	RT_EACH_DOTNET (version) {
		const char *trace =
			rt_record_unharmed(RT_ARGV("--budget", "10%", "--only", "Jit.*"),
					   rt_scenario(version, RT_ARGV("Jit.Costly")))
				.trace;
		rt_expect_nothing_lost(trace);
		json_object *node = rt_test_json_find(rt_ask("tree", trace, NULL), "roots", "name",
						      "Jit.Costly");
		cr_expect_eq(rt_test_json_count(node, "children"), 1);
		node = rt_test_json_find(node, "children", "name", "Jit.Long");
		cr_expect_eq(rt_test_json_int(node, "calls"), 50);
		node = rt_test_json_find(node, "children", "name", "Jit.Leaf");
		cr_expect_null(rt_test_json_field(node, "calls"));
	}
}
