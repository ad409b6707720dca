/* What a program does to its own process harms neither it nor the trace. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

Test(habits, a_program_may_close_every_descriptor)
{
	rt_expect_tree("habits.c", "closes_descriptors\n"
				   "  before\n"
				   "-- thread\n"
				   "in_thread\n"
				   "-- process\n"
				   "closes_descriptors (inherited)\n"
				   "  after\n");
}

Test(habits, a_program_may_change_directory)
{
	rt_expect_tree("habits.c", "changes_directory\n"
				   "-- process\n"
				   "changes_directory (inherited)\n"
				   "  after\n");
}

Test(habits, the_agent_holds_no_descriptor_thread_or_signal)
{
	rt_expect_tree("habits.c", "looks_at_itself\n"
				   "  before\n");
}

Test(habits, errno_passes_every_path_through_a_hook)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *const *command =
			RT_ARGV(rt_compile(toolchain, "habits.c", NULL), "keeps_errno");
		rt_expect_own_counts(NULL, command);
		rt_expect_own_counts(RT_TINY_RING, command);
	}
}

Test(habits, a_hooked_malloc_is_counted_and_never_called_by_the_agent)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *program = rt_compile(toolchain, "allocator.c", RT_ARGV("-fno-builtin"));
		struct rt_recording recording =
			rt_record_unharmed(NULL, RT_ARGV(program, "allocates"));
		rt_expect_counts(recording.trace, recording.result.out);
	}
}

Test(habits, a_program_built_with_a_sanitizer_is_traced)
{
	rt_expect_built_tree("plain.c", RT_ARGV("-fsanitize=address,undefined"), NULL,
			     RT_PLAIN_TREE);
}

Test(habits, a_program_built_with_the_thread_sanitizer_is_traced)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *program =
			rt_compile(toolchain, "plain.c", RT_ARGV("-fsanitize=thread"));
		/* It cannot bear the widest randomization of addresses. */
		rt_expect_toolchain_tree(toolchain, RT_ARGV("setarch", "-R", program),
					 RT_PLAIN_TREE);
	}
}

/* The program is traced in full, or else `record` names the limit that was in the way. */
static void expect_to_bear_limit(const char *limit, const char *name)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		struct rt_recording recording = rt_record_unharmed(
			NULL, RT_ARGV("prlimit", limit, rt_compile(toolchain, "plain.c", NULL)));
		if (rt_test_json_int(rt_ask("info", recording.trace, NULL), "events"))
			RT_EXPECT_TEXT(rt_tree_text(recording.trace), RT_PLAIN_TREE);
		else
			RT_EXPECT_CONTAINS(recording.result.err, name);
	}
}

Test(habits, a_low_limit_on_address_space_does_no_harm)
{
	expect_to_bear_limit("--as=16000000", "memory");
}

Test(habits, a_low_limit_on_file_size_does_no_harm)
{
	expect_to_bear_limit("--fsize=4096", "file size");
}

Test(habits, a_low_limit_on_descriptors_does_no_harm)
{
	expect_to_bear_limit("--nofile=4", "descriptors");
}
