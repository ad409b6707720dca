/* Code that is loaded, unloaded, deleted or replaced while the program runs. */
#include <stdio.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

#define PLUGIN_CALLS(name)  \
	"  plugin_loaded\n" \
	"  plugin_run\n"    \
	"    " name "\n"    \
	"  plugin_unloaded\n"

static const char *plugin(const struct rt_toolchain *toolchain, const char *name)
{
	return rt_compile(toolchain, "plugin.c",
			  RT_ARGV("-shared", "-fPIC", rt_test_format("-DNAME=%s", name)));
}

Test(libraries, dlopen_is_followed_with_constructors_and_destructors)
{
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_command_tree(RT_ARGV(rt_compile(toolchain, "loader.c", NULL), "loads",
					       plugin(toolchain, "apple")),
				       "loads\n" PLUGIN_CALLS("apple"));
}

Test(libraries, dlopen_still_searches_from_the_callers_origin)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *loader = rt_compile(toolchain, "loader.c",
						RT_ARGV("-Wl,-rpath,$ORIGIN/more plugins"));
		loader = rt_copy_binary(loader, "my app/loader");
		rt_copy_binary(plugin(toolchain, "apple"), "my app/more plugins/apple.so");
		const char *expected = "loads\n" PLUGIN_CALLS("apple");
		rt_expect_command_tree(RT_ARGV(loader, "loads", "apple.so"), expected);
		rt_expect_command_tree(RT_ARGV(loader, "loads", "$ORIGIN/more plugins/apple.so"),
				       expected);
	}
}

Test(libraries, another_library_at_the_same_address_gets_its_own_names)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *apple = rt_copy_binary(plugin(toolchain, "apple"), "apple.so");
		const char *melon = rt_copy_binary(plugin(toolchain, "melon"), "melon.so");
		struct rt_recording recording =
			rt_record_unharmed(NULL, RT_ARGV(rt_compile(toolchain, "loader.c", NULL),
							 "swaps", apple, melon));
		RT_EXPECT_TEXT(recording.result.out, "same address\n");
		RT_EXPECT_TEXT(rt_tree_text(recording.trace),
			       "swaps\n" PLUGIN_CALLS("apple") PLUGIN_CALLS("melon"));
		json_object *report = rt_ask("report", recording.trace, NULL);
		RT_EXPECT_CONTAINS(rt_test_json_string(rt_function(report, "apple"), "module"),
				   "apple.so");
		RT_EXPECT_CONTAINS(rt_test_json_string(rt_function(report, "melon"), "module"),
				   "melon.so");
	}
}

Test(libraries, a_linked_librarys_constructor_runs_before_ours_and_is_kept)
{
	rt_expect_built_tree("plain.c",
			     RT_ARGV("-Wl,--no-as-needed", plugin(rt_usual_toolchain, "apple")),
			     NULL, "plugin_loaded\n" RT_PLAIN_TREE "plugin_unloaded\n");
}

Test(libraries, calls_before_the_c_library_is_ready_end_in_a_counted_loss_and_a_reason)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording =
			rt_record_unharmed(NULL, RT_ARGV(rt_compile(toolchain, "early.c", NULL)));
		rt_expect_lines(toolchain->name, rt_tree_text(recording.trace),
				"main\n"
				"  implementation\n");
		cr_expect_eq(rt_test_json_int(rt_ask("info", recording.trace, NULL), "lost_events"),
			     4);
		RT_EXPECT_CONTAINS(recording.result.err, "IFUNC");
	}
}

Test(libraries, code_with_different_hooks_makes_one_tree)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *const *command =
			RT_ARGV(rt_compile(toolchain, "loader.c", NULL), "loads");
		const char *expected = "loads\n";
		RT_EACH_TOOLCHAIN (other) {
			command = rt_test_join(command, RT_ARGV(plugin(other, "apple")));
			expected = rt_test_format("%s%s", expected, PLUGIN_CALLS("apple"));
		}
		rt_expect_toolchain_tree(toolchain, command, expected);
	}
}

Test(libraries, another_preloaded_library_stays_in_force)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *greeter = rt_compile(&rt_hookless_toolchain, "greeter.c",
						 RT_ARGV("-shared", "-fPIC"));
		const char *preload =
			rt_test_format("LD_PRELOAD=%s", rt_copy_binary(greeter, "greeter.so"));
		const char *trace = rt_new_trace_path();
		/* A sanitized ringtrace would refuse to start behind a preloaded library. */
		const char *const *env =
			RT_ARGV("env", "ASAN_OPTIONS=verify_asan_link_order=0", preload);
		RT_EXPECT_TEXT(
			rt_test_output(rt_test_join(
				env, rt_record_command(
					     trace, NULL,
					     RT_ARGV(rt_compile(toolchain, "plain.c", NULL))))),
			"preloaded\n");
		RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
	}
}

Test(libraries, a_binary_that_is_deleted_while_it_runs_keeps_its_names)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *loader =
			rt_copy_binary(rt_compile(toolchain, "loader.c", NULL), "loader");
		struct rt_recording recording = rt_record(NULL, RT_ARGV(loader, "deleted"));
		cr_expect_eq(recording.result.status, 0);
		RT_EXPECT_TEXT(rt_tree_text(recording.trace), "deleted\n"
							      "  after\n");
	}
}

Test(libraries, a_binary_that_is_replaced_while_it_runs_keeps_its_names)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *loader =
			rt_copy_binary(rt_compile(toolchain, "loader.c", NULL), "loader");
		const char *other = rt_copy_binary(rt_compile(toolchain, "calls.c", NULL), "other");
		struct rt_recording recording = rt_record(NULL, RT_ARGV(loader, "replaced", other));
		cr_expect_eq(recording.result.status, 0);
		RT_EXPECT_TEXT(rt_tree_text(recording.trace), "replaced\n"
							      "  after\n");
	}
}

Test(libraries, a_trace_reads_the_same_elsewhere_after_the_binary_is_gone)
{
	const char *program = rt_copy_binary(rt_program("plain.c"), "plain");
	const char *trace = rt_record_unharmed(NULL, RT_ARGV(program)).trace;
	const char *before = json_object_to_json_string(rt_ask("report", trace, NULL));
	const char *moved = rt_test_path("moved");
	cr_assert(unlink(program) == 0 && rename(trace, moved) == 0);
	RT_EXPECT_TEXT(json_object_to_json_string(rt_ask("report", moved, NULL)), before);
	RT_EXPECT_TEXT(rt_tree_text(moved), RT_PLAIN_TREE);
}
