/* Patching gives the trace that the compiler's own hooks give. */
#include <stdlib.h>

#include "e2e/harness/tree.h"
#include "e2e/patching/code.h"
#include "support/compile.h"

/* So that even a function that begins with a call has room, and the trees can be compared whole. */
#define WITH_ROOM RT_ARGV("-foptimize-sibling-calls", "-fpatchable-function-entry=5")

static void expect_same_trees(const char *source, const char *const *scenarios)
{
	const char *hooked = rt_compile(rt_penter_toolchain, source, RT_WITH_TAIL_CALLS);
	const char *hookless = rt_hookless(source, WITH_ROOM);
	for (; *scenarios; scenarios++) {
		const char *expected = rt_record_unharmed(NULL, RT_ARGV(hooked, *scenarios)).trace;
		/* Some of their functions are marked to have no hooks. */
		const char *const *only = NULL;
		RT_JSON_EACH (row, rt_ask("report", expected, NULL), "functions") {
			const char *name = rt_test_json_string(row, "name");
			only = strchr(name, '[') ? only
						 : rt_test_join(only, RT_ARGV("--only", name));
		}
		const char *patched = rt_record_unharmed(only, RT_ARGV(hookless, *scenarios)).trace;
		rt_expect_lines(*scenarios, rt_tree_text(patched), rt_tree_text(expected));
	}
}

Test(truth, the_tree_is_the_same_however_the_program_was_built)
{
	const struct rt_toolchain clang = {"clang", "clang",	 "clang-19", NULL,
					   "-O0",   RT_NO_HOOKS, NULL};
	rt_expect_command_tree(RT_ARGV(rt_compile(&clang, "plain.c", NULL)), RT_PLAIN_TREE);
	const char *const *const ways[] = {NULL, RT_ARGV("-O0"), RT_ARGV("-no-pie", "-fno-pie"),
					   RT_ARGV("-fcf-protection"),
					   RT_ARGV("-fpatchable-function-entry=5")};
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		rt_expect_command_tree(RT_ARGV(rt_hookless("plain.c", ways[i])), RT_PLAIN_TREE);
}

Test(truth, tail_calls_end_their_callers)
{
	expect_same_trees("tail_calls.c", RT_ARGV("chain"));
}

Test(truth, longjmp_closes_the_frames_that_it_skips)
{
	expect_same_trees("jumps.c",
			  RT_ARGV("jump_then_return", "jump_then_call", "jump_then_callback",
				  "jump_within_recursion", "jump_from_noreturn"));
}

Test(truth, a_throw_passes_through_patched_frames)
{
	expect_same_trees("exceptions.cpp",
			  RT_ARGV("throw_and_catch", "rethrow", "destructor_on_the_way",
				  "callback_after_catch"));
}

Test(truth, fibers_and_children_keep_their_own_stacks)
{
	expect_same_trees("fibers.c", RT_ARGV("one_fiber"));
	expect_same_trees("processes.c", RT_ARGV("forks", "vforks"));
}

Test(truth, a_rust_panic_passes_through_patched_frames)
{
	const char *program = rt_test_compile(
		"panics", RT_ARGV("/usr/bin/rustc", "-O", rt_source_path("plan/panics.rs")), NULL);
	const char *trace = rt_record_unharmed(RT_ARGV("--only", "passer", "--only", "thrower",
						       "--only", "panics::main"),
					       RT_ARGV(program))
				    .trace;
	const char *expected = "panics::main\n";
	for (int i = 0; i < 5; i++)
		expected = rt_test_format(
			"%s  passer\n    thrower\n  passer (unwound)\n    thrower (unwound)\n",
			expected);
	RT_EXPECT_TEXT(rt_tree_text(trace), expected);
	trace = rt_record_unharmed(NULL, RT_ARGV(program)).trace;
	rt_expect_counts(trace, "passer 10\nthrower 10\n");
}

/* With no inlining and no merging of twins, as hooks change what the compiler does of those. */
static void expect_same_counts(const char *source, const char *const *flags,
			       const char *const *arguments, size_t least_functions)
{
	const char *traces[2];
	const struct rt_toolchain *toolchains[] = {rt_penter_toolchain, &rt_hookless_toolchain};
	for (int i = 0; i < 2; i++) {
		const char *binary = rt_compile(toolchains[i], source,
						rt_test_join(RT_ARGV("-foptimize-sibling-calls",
								     "-fno-inline", "-fno-ipa-icf"),
							     flags));
		traces[i] =
			rt_record_unharmed(NULL, rt_test_join(RT_ARGV(binary), arguments)).trace;
	}
	cr_expect_geq(rt_test_json_count(rt_ask("report", traces[0], NULL), "functions"),
		      least_functions);
	/* But for the few that it says that it has no room to patch. */
	json_object *info = rt_ask("info", traces[1], NULL);
	cr_expect_leq(rt_test_json_count(info, "skipped"), least_functions / 10);
	const char *const *skips = NULL;
	RT_JSON_EACH (skipped, info, "skipped")
		skips = rt_test_join(skips, RT_ARGV(rt_test_json_string(skipped, "name")));
	rt_expect_lines(source, rt_all_counts(traces[1], NULL), rt_all_counts(traces[0], skips));
}

Test(truth, counts_equal_those_by_penter_function_for_function)
{
	expect_same_counts("containers.cpp", NULL, NULL, 100);
	if (rt_soak_count(0, 1))
		expect_same_counts(rt_source_path("../../deploy/demo/duk.c"),
				   RT_ARGV("-I/usr/share/duktape", "/usr/share/duktape/duktape.c",
					   rt_source_path("../bench/programs/duktape_seeds.c"),
					   "-Wl,--wrap=duk_create_heap,--wrap=gettimeofday", "-lm"),
				   RT_ARGV(rt_source_path("../../deploy/demo/words.js"), "3"), 500);
}

Test(truth, the_modes_work_on_patched_code)
{
	const char *const *command = RT_ARGV(rt_hookless("calls.c", NULL), "counted", "24");
	rt_expect_own_counts(RT_ARGV("--fast"), command);
	rt_expect_own_counts(RT_ARGV("--summary"), command);
	rt_expect_own_counts(RT_ARGV("--clock", "monotonic"), command);
	const char *trace = rt_record(RT_ARGV("--only", "show", "--stack", "square"),
				      RT_ARGV(rt_hookless("plain.c", NULL)))
				    .trace;
	const char *callers =
		rt_test_output(RT_ARGV(RT_RINGTRACE, "tree", trace, "square", "--callers"));
	RT_EXPECT_CONTAINS(strstr(callers, "sum_of_squares") ?: "", "main");
}

Test(truth, so_do_arguments_and_triggers)
{
	const char *const *plain = RT_ARGV(rt_hookless("plain.c", NULL));
	const char *trace = rt_record_unharmed(RT_ARGV("--args", "square"), plain).trace;
	const char *calls = rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", trace, "--all"));
	RT_EXPECT_CONTAINS(calls, "square(x=4) = 16");
	trace = rt_record_unharmed(RT_ARGV("--flight", "5s", "--when", "main>1ns"), plain).trace;
	RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
}
