/* Threads: many, short, renamed, and ending in every way. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

static const char *expect_crowd(const struct rt_toolchain *toolchain, const char *const *options,
				const char *at_once, const char *calls_each, const char *rounds)
{
	return rt_expect_own_counts(options, RT_ARGV(rt_compile(toolchain, "threads.c", NULL),
						     "crowd", at_once, calls_each, rounds))
		.trace;
}

static json_object *only_process(const char *trace)
{
	json_object *info = rt_ask("info", trace, NULL);
	cr_assert_eq(rt_test_json_count(info, "processes"), 1);
	return rt_test_json_at(info, "processes", 0);
}

Test(threads, counts_are_exact_on_many_threads)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		RT_EXPECT_TEXT(rt_merged_paths(expect_crowd(toolchain, NULL, "8", "400000", "1")),
			       "crowd 1\n"
			       "worker 8\n"
			       "worker;leaf 3200000\n");
	}
}

Test(threads, counts_are_exact_when_threads_share_a_tiny_ring)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		expect_crowd(toolchain, RT_TINY_RING, "8", "10000", "1");
	}
}

Test(threads, five_thousand_run_at_once)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		cr_expect_eq(rt_test_json_count(
				     only_process(expect_crowd(toolchain, NULL, "5000", "10", "1")),
				     "threads"),
			     5001);
	}
}

Test(threads, a_hundred_thousand_come_and_go)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		RT_EXPECT_TEXT(rt_merged_paths(expect_crowd(toolchain, NULL, "10", "2", "10000")),
			       "crowd 1\n"
			       "worker 100000\n"
			       "worker;leaf 200000\n");
	}
}

Test(threads, the_smallest_stack_has_room_for_the_hooks)
{
	rt_expect_tree("threads.c", "small_stack\n"
				    "-- thread\n"
				    "brief\n"
				    "  leaf\n");
}

Test(threads, a_thread_is_known_by_its_last_name)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace =
			rt_record_unharmed(
				NULL, RT_ARGV(rt_compile(toolchain, "threads.c", NULL), "renamed"))
				.trace;
		const char *threads = "";
		json_object *process = only_process(trace);
		RT_JSON_EACH (thread, process, "threads")
			threads = rt_test_format("%s%s %ld\n", threads,
						 rt_test_json_string(thread, "name"),
						 (long)rt_test_json_int(thread, "events"));
		RT_EXPECT_TEXT(rt_test_sort_lines(threads), "last name 6\n"
							    "the boss 2\n");
	}
}

Test(threads, calls_in_tls_destructors_stay_on_their_thread)
{
	rt_expect_tree("threads.c", "tls_destructor\n"
				    "-- thread\n"
				    "set_value\n"
				    "destroy_value\n"
				    "  leaf\n"
				    "destroy_value\n"
				    "  leaf\n"
				    "destroy_value\n"
				    "  leaf\n"
				    "destroy_value\n"
				    "  leaf\n");
}

Test(threads, exit_and_cancel_unwind_the_threads_frames)
{
	rt_expect_tree("threads.c", "exit_and_cancel\n"
				    "-- thread\n"
				    "quitter (unwound)\n"
				    "  quit (unwound)\n"
				    "-- thread\n"
				    "blocker (unwound)\n"
				    "  block (unwound)\n"
				    "-- thread\n"
				    "brief\n"
				    "  leaf\n");
}
