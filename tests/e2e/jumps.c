/* longjmp and C++ exceptions, which leave frames without a return. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

Test(jumps, longjmp_closes_the_frames_it_skips)
{
	rt_expect_tree("jumps.c", "jump_then_return\n"
				  "  outer\n"
				  "    middle (unwound)\n"
				  "      inner (unwound)\n"
				  "  after\n");
}

Test(jumps, a_call_after_longjmp_belongs_to_the_frame_that_it_landed_in)
{
	rt_expect_tree("jumps.c", "jump_then_call\n"
				  "  middle (unwound)\n"
				  "    inner (unwound)\n"
				  "  after\n");
}

Test(jumps, a_large_frame_after_longjmp_is_no_child_of_the_skipped_ones)
{
	rt_expect_tree("jumps.c", "jump_then_large_frame\n"
				  "  middle (unwound)\n"
				  "    inner (unwound)\n"
				  "  large_frame\n");
}

Test(jumps, a_callback_after_longjmp_is_no_child_of_the_skipped_frames)
{
	rt_expect_tree("jumps.c", "jump_then_callback\n"
				  "  middle (unwound)\n"
				  "    inner (unwound)\n"
				  "  after\n");
}

Test(jumps, longjmp_finds_its_frame_among_recursive_ones)
{
	rt_expect_tree("jumps.c", "jump_within_recursion\n"
				  "  recurse\n"
				  "    recurse\n"
				  "      recurse (unwound)\n"
				  "        recurse (unwound)\n"
				  "          inner (unwound)\n"
				  "    after\n");
}

Test(jumps, abandoned_frames_do_not_pile_up)
{
	rt_expect_paths("jumps.c", "jump_often",
			"jump_often 1\n"
			"jump_often;middle 10000\n"
			"jump_often;middle;inner 10000\n");
}

Test(exceptions, a_throw_closes_the_frames_it_passes)
{
	rt_expect_tree("exceptions.cpp", "throw_and_catch\n"
					 "  middle (thrown)\n"
					 "    thrower (thrown)\n"
					 "  caught\n"
					 "  after\n");
}

Test(exceptions, a_rethrow_closes_the_frame_that_caught)
{
	rt_expect_tree("exceptions.cpp", "rethrow\n"
					 "  rethrower (thrown)\n"
					 "    thrower (thrown)\n"
					 "    caught\n"
					 "  after\n");
}

Test(exceptions, a_destructor_on_the_way_belongs_to_its_own_frame)
{
	rt_expect_tree("exceptions.cpp", "destructor_on_the_way\n"
					 "  guarded (thrown)\n"
					 "    thrower (thrown)\n"
					 "    Guard::~Guard\n"
					 "  caught\n");
}

Test(exceptions, a_throw_passes_through_c_frames)
{
	rt_expect_built_tree("exceptions.cpp", RT_ARGV("-x", "c", rt_source_path("c_frame.c")),
			     RT_ARGV("through_c"),
			     "through_c\n"
			     "  c_frame (unwound)\n"
			     "    thrower (thrown)\n"
			     "  caught\n");
}

Test(jumps, a_function_that_never_returns_may_end_with_a_call)
{
	rt_expect_tree("jumps.c", "jump_from_noreturn\n"
				  "  fail (unwound)\n"
				  "    give_up (unwound)\n"
				  "  after\n");
}

Test(jumps, longjmp_closes_the_inlined_copies_in_the_frame_that_it_lands_in)
{
	rt_expect_tree("jumps.c", "jump_from_inlined\n"
				  "  copied (inlined, unwound)\n"
				  "    inner (unwound)\n"
				  "  after\n");
}

/* No hook runs at a catch, and the callback is as deep in the stack as the frames that it ended. */
Test(exceptions, a_callback_right_after_a_catch_is_no_child_of_the_thrower)
{
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_toolchain_tree(toolchain,
					 RT_ARGV(rt_compile(toolchain, "exceptions.cpp", NULL),
						 "callback_after_catch"),
					 "callback_after_catch\n"
					 "  middle (thrown)\n"
					 "    thrower (thrown)\n"
					 "  after\n");
}

Test(exceptions, a_plugin_catches_with_the_runtime_that_it_brought)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *plugin =
			rt_compile(toolchain, "catching_plugin.cpp", RT_ARGV("-shared", "-fPIC"));
		rt_expect_counts(
			rt_record_unharmed(NULL, RT_ARGV(rt_program("plugin_host.c"), plugin))
				.trace,
			"main 1\nplugin_main 1\nthrower 1\n");
	}
}

Test(exceptions, a_throw_closes_the_inlined_copies_that_it_passes_or_their_host_does)
{
	const char *at_once = "throw_from_inlined\n"
			      "  copied (inlined, thrown)\n"
			      "    thrower (thrown)\n"
			      "  caught\n";
	const char *with_host = "throw_from_inlined\n"
				"  copied (inlined, unwound)\n"
				"    thrower (unwound)\n"
				"    caught\n";
	RT_EACH_TOOLCHAIN (toolchain)
		rt_expect_toolchain_tree(toolchain,
					 RT_ARGV(rt_compile(toolchain, "exceptions.cpp", NULL),
						 "throw_from_inlined"),
					 rt_sees_throws_from_copies(toolchain) ? at_once
									       : with_host);
}
