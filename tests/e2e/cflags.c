/* Programs built with the flags that `ringtrace cflags` prints. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

static void expect_flags_to_work(const char *compiler, const char *family)
{
	const char *program = rt_test_path("plain");
	const char *build = "\"$0\" -O2 $(\"$1\" cflags --cc \"$2\") \"$3\" -o \"$4\" $(\"$1\" "
			    "cflags --cc \"$2\" --libs)";
	rt_test_output(RT_ARGV("sh", "-c", build, compiler, RT_RINGTRACE, family,
			       rt_source_path("plain.c"), program));
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(program)), "25\n");
	rt_expect_command_tree(RT_ARGV(program), RT_PLAIN_TREE);
}

Test(cflags, a_program_built_by_gcc_runs_alone_and_traced)
{
	expect_flags_to_work("gcc", "gcc");
}

Test(cflags, a_program_built_by_clang_runs_alone_and_traced)
{
	expect_flags_to_work("clang-19", "clang");
}

Test(cflags, an_unknown_compiler_is_refused)
{
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, "cflags", "--cc", "msvc")), 2,
			  RT_ARGV("msvc", "gcc", "clang"));
}
