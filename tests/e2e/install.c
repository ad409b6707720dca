/* An installed ringtrace needs nothing of the checkout. */
#include <stdio.h>
#include <stdlib.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

static void expect_to_work(const char *prefix)
{
	const char *ringtrace = rt_test_format("%s/bin/ringtrace", prefix),
		   *trace = rt_new_trace_path();
	RT_EXPECT_TEXT(rt_test_output(RT_ARGV(ringtrace, "record", "-o", trace, "--",
					      rt_program("plain.c"))),
		       "25\n");
	RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(ringtrace, "report", trace)), "sum_of_squares");
}

Test(install, any_prefix_works_after_the_checkout_is_deleted)
{
	const char *source = rt_test_path("source"), *build = rt_test_path("source/build");
	/* The loader splits LD_PRELOAD at spaces. */
	const char *prefix = rt_test_path("an odd préfix");
	const char *copy = "mkdir \"$1\" && tar -C \"$0\" -c --exclude='./build*' --exclude=./.git "
			   ". | tar -C \"$1\" -x";
	rt_test_output(RT_ARGV("sh", "-c", copy, RT_SOURCE_ROOT, source));
	rt_test_output(RT_ARGV("meson", "setup", build, source, "--prefix", prefix,
			       "--buildtype=plain", "-Doptimization=0"));
	rt_test_output(RT_ARGV("meson", "install", "-C", build));
	rt_test_output(RT_ARGV("rm", "-r", source));
	expect_to_work(prefix);

	const char *moved = rt_test_path("moved");
	cr_assert(rename(prefix, moved) == 0);
	expect_to_work(moved);

	/* Neither PATH nor any of the loader's variables can name such a folder. */
	cr_assert(rename(moved, rt_test_path("a:b")) == 0);
	setenv("XDG_CACHE_HOME", rt_test_path("cache"), 1);
	expect_to_work(rt_test_path("a:b"));
}
