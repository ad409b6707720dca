/*
 * The aarch64 ringtrace records aarch64 programs, and the x86-64 one reads the traces. A scenario
 * must give the tree that it gives on x86-64, which the other suites spell out.
 */
#include <stdlib.h>

#include "e2e/aarch64/emulation.h"
#include "e2e/harness/tree.h"

static const char *program(const char *source)
{
	return rt_compile(&rt_twins->aarch64, source, NULL);
}

static void expect_same_run(const char *const *on_aarch64, const char *const *on_x86_64)
{
	struct rt_recording actual = rt_record_emulated(NULL, on_aarch64);
	struct rt_recording expected = rt_record_unharmed(NULL, on_x86_64);
	cr_expect(actual.result.status == expected.result.status, "%s %s ended with %d:\n%s",
		  on_aarch64[0], on_aarch64[1], actual.result.status, actual.result.err);
	RT_EXPECT_TEXT(actual.result.out, expected.result.out);

	const char *tree = rt_tree_text(actual.trace), *true_tree = rt_tree_text(expected.trace);
	RT_EXPECT_CONTAINS(true_tree, on_x86_64[1]);
	cr_expect(!strcmp(tree, true_tree), "%s: expected:\n%.2000s\ngot:\n%.2000s", on_aarch64[0],
		  true_tree, tree);
}

/* A scenario's name may be followed by a space and an argument. */
static void expect_same_trees(const char *source, const char *const *scenarios)
{
	RT_EACH_TWINS (twins) {
		const char *aarch64 = rt_compile(&twins->aarch64, source, NULL);
		const char *x86_64 = rt_compile(&twins->x86_64, source, NULL);
		for (const char *const *scenario = scenarios; *scenario; scenario++) {
			char *argument = rt_test_format("%s", *scenario);
			const char *name = strsep(&argument, " ");
			expect_same_run(RT_ARGV(aarch64, name, argument),
					RT_ARGV(x86_64, name, argument));
		}
	}
}

static const char *expect_own_counts(const char *const *options, const char *const *command)
{
	struct rt_recording recording = rt_record_emulated(options, command);
	cr_assert_eq(recording.result.status, 0, "%s", recording.result.err);
	rt_expect_counts(recording.trace, recording.result.out);
	return recording.trace;
}

Test(aarch64, a_trace_reads_the_same_on_both_processors)
{
	const char *trace = rt_record_emulated(NULL, RT_ARGV(program("plain.c"))).trace;
	RT_EXPECT_TEXT(rt_tree_text(trace), RT_PLAIN_TREE);
	for (const char *const *view = RT_ARGV("replay", "report", "tree"); *view; view++)
		RT_EXPECT_TEXT(rt_test_output(rt_emulated_ringtrace(RT_ARGV(*view, trace))),
			       rt_test_output(RT_ARGV(RT_RINGTRACE, *view, trace)));
}

Test(aarch64, inlined_copies_tail_calls_and_arguments_are_kept)
{
	expect_same_trees("inlining.c", RT_ARGV("inlining"));
	expect_same_trees("tail_calls.c", RT_ARGV("chain"));
	expect_same_trees("registers.c", RT_ARGV("values"));
}

Test(aarch64, counts_equal_the_programs_own)
{
	RT_EACH_TWINS (twins)
		expect_own_counts(NULL, RT_ARGV(rt_compile(&twins->aarch64, "calls.c", NULL),
						"counted", "22"));
}

Test(aarch64, counts_are_exact_in_a_tiny_ring_by_either_clock)
{
	for (const char *const *clock = RT_ARGV("cycles", "monotonic"); *clock; clock++)
		expect_own_counts(rt_test_join(RT_TINY_RING, RT_ARGV("--clock", *clock)),
				  RT_ARGV(program("calls.c"), "counted", "18"));
}

Test(aarch64, counts_are_exact_on_many_threads)
{
	const char *const *crowd = RT_ARGV(program("threads.c"), "crowd", "8", "3000", "2");
	const char *paths = "crowd 1\n"
			    "worker 16\n"
			    "worker;leaf 48000\n";
	RT_EXPECT_TEXT(rt_merged_paths(expect_own_counts(NULL, crowd)), paths);
	RT_EXPECT_TEXT(rt_merged_paths(expect_own_counts(RT_TINY_RING, crowd)), paths);
}

Test(aarch64, pages_may_be_64_kib)
{
	setenv("QEMU_PAGESIZE", "65536", 1);
	expect_own_counts(NULL, RT_ARGV(program("calls.c"), "counted", "22"));
}

Test(aarch64, a_thread_keeps_its_calls_however_it_ends)
{
	expect_same_trees("threads.c", RT_ARGV("tls_destructor", "exit_and_cancel"));
}

Test(aarch64, a_signal_handler_shows_where_it_ran)
{
	expect_same_trees("signals.c", RT_ARGV("other_stacks", "jump_from_other_stack"));
}

Test(aarch64, a_storm_of_signals_loses_no_call)
{
	expect_own_counts(NULL, RT_ARGV(program("signals.c"), "storm"));
	expect_own_counts(RT_TINY_RING, RT_ARGV(program("signals.c"), "jumping_storm"));
}

Test(aarch64, longjmp_closes_the_frames_it_skips)
{
	expect_same_trees("jumps.c", RT_ARGV("jump_then_return", "jump_then_large_frame",
					     "jump_then_callback", "jump_within_recursion"));
}

Test(aarch64, a_throw_closes_the_frames_it_passes)
{
	expect_same_trees("exceptions.cpp", RT_ARGV("rethrow", "destructor_on_the_way"));
}

Test(aarch64, each_fiber_has_its_own_stack)
{
	expect_same_trees("fibers.c", RT_ARGV("one_fiber", "moved_fiber"));
}

Test(aarch64, a_forked_child_starts_with_its_parents_frames)
{
	expect_same_trees("processes.c", RT_ARGV("forks fork"));
}

Test(aarch64, dlopen_is_followed)
{
	const char *const *shared = RT_ARGV("-shared", "-fPIC", "-DNAME=apple");
	RT_EACH_TWINS (twins)
		expect_same_run(RT_ARGV(rt_compile(&twins->aarch64, "loader.c", NULL), "loads",
					rt_compile(&twins->aarch64, "plugin.c", shared)),
				RT_ARGV(rt_compile(&twins->x86_64, "loader.c", NULL), "loads",
					rt_compile(&twins->x86_64, "plugin.c", shared)));
}

Test(aarch64, sigkill_keeps_the_last_call)
{
	expect_same_trees("ends.c", RT_ARGV("sudden kill"));
}

Test(aarch64, untimed_calls_keep_their_place)
{
	const char *trace = rt_record_emulated(RT_ARGV("--fast", "--ring-size", "64K"),
					       RT_ARGV(program("tiny.cpp"), "nests"))
				    .trace;
	const char *twin = rt_compile(&rt_twins->x86_64, "tiny.cpp", NULL);
	RT_EXPECT_TEXT(rt_merged_paths(trace),
		       rt_merged_paths(rt_record(NULL, RT_ARGV(twin, "nests")).trace));
	cr_expect_gt(rt_test_json_number(rt_ask("info", trace, NULL), "untimed_events"), 0);
}
