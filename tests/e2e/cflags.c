/* Programs built with the flags that `ringtrace cflags` prints. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

/* The block of code in docs/native.md that is marked with this language. */
static const char *snippet(const char *language)
{
	const char *fence = rt_test_format("```%s\n", language);
	const char *start =
		strstr(rt_test_read_file(RT_SOURCE_ROOT "/docs/native.md", NULL), fence);
	cr_assert(start, "docs/native.md shows no %s", language);
	start += strlen(fence);
	return rt_test_format("%.*s", (int)(strstr(start, "```") - start), start);
}

/* The manual's commands are for a path with no space, which the checkout's may have. */
static void put_copy_on_path(void)
{
	const char *folder = dirname(rt_test_format("%s", rt_copy_ringtrace()));
	setenv("PATH", rt_test_format("%s:%s", folder, getenv("PATH")), 1);
}

/* `script` makes ./app from app.c and `file`, which holds the snippet. */
static void expect_snippet_to_work(const char *language, const char *file, const char *script)
{
	put_copy_on_path();
	for (const char *const *compiler = RT_ARGV("gcc", "clang-19"); *compiler; compiler++) {
		rt_copy_binary(rt_source_path("plain.c"), rt_test_format("%s/app.c", *compiler));
		cr_assert(chdir(rt_test_path("%s", *compiler)) == 0);
		rt_test_output(RT_ARGV("cp", rt_source_path("marks.h"), "."));
		rt_test_write_text(file, snippet(language));
		setenv("CC", *compiler, 1);
		rt_test_output(RT_ARGV("sh", "-ec", script));
		rt_expect_command_tree(RT_ARGV("./app"), RT_PLAIN_TREE);
		/* Linking with -pg would make the program write a profile of its own. */
		cr_expect(access("gmon.out", F_OK) != 0);
	}
}

Test(cflags, the_manuals_makefile_works)
{
	expect_snippet_to_work("make", "Makefile", "make");
}

Test(cflags, the_manuals_cmake_project_works)
{
	expect_snippet_to_work("cmake", "CMakeLists.txt",
			       "cmake -B b; cmake --build b; mv b/app .");
}

Test(cflags, the_manuals_meson_project_works)
{
	expect_snippet_to_work("meson", "meson.build", "meson setup b; ninja -C b; mv b/app .");
}

static void expect_linked_tree(const char *source, const char *flag, const char *const *arguments,
			       const char *expected)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(
			toolchain, source, rt_test_join(rt_link_flags(toolchain), RT_ARGV(flag)));
		rt_expect_toolchain_tree(toolchain, rt_test_join(RT_ARGV(program), arguments),
					 expected);
	}
}

Test(cflags, the_libraries_do_a_dynamic_program_no_harm)
{
	expect_linked_tree("plain.c", NULL, NULL, RT_PLAIN_TREE);
}

Test(cflags, a_static_program_is_traced_when_it_is_linked_with_the_libraries)
{
	expect_linked_tree("plain.c", "-static-pie", NULL, RT_PLAIN_TREE);
	expect_linked_tree("processes.c", "-static", RT_ARGV("forks", "fork"), RT_FORKED_TREE);
	expect_linked_tree("jumps.c", "-static", RT_ARGV("jump_then_call"),
			   "jump_then_call\n"
			   "  middle (unwound)\n"
			   "    inner (unwound)\n"
			   "  after\n");
}

Test(cflags, an_entry_hook_without_a_return_hook_is_answered_with_the_flags_to_use)
{
	cr_assert(chdir(rt_test_scratch()) == 0);
	for (const char *const *flag = RT_ARGV("-mno-fentry", "-mfentry"); *flag; flag++) {
		const char *program =
			rt_compile(&rt_hookless_toolchain, "plain.c", RT_ARGV("-pg", *flag));
		struct rt_recording recording = rt_record_unharmed(NULL, RT_ARGV(program));
		RT_EXPECT_CONTAINS(recording.result.err, "-pg");
		RT_EXPECT_CONTAINS(recording.result.err, "ringtrace cflags");
		RT_EXPECT_TEXT(rt_tree_text(recording.trace), "");
	}
}

Test(cflags, an_unknown_compiler_is_refused)
{
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, "cflags", "--cc", "msvc")), 2,
			  RT_ARGV("msvc", "gcc", "clang"));
}

Test(cflags, penter_is_refused_for_clang)
{
	rt_expect_refusal(
		rt_test_run(RT_ARGV(RT_RINGTRACE, "cflags", "--cc", "clang", "--hooks", "penter")),
		2, RT_ARGV("only gcc", "--hooks"));
}
