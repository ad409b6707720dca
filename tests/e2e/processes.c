/* fork and exec are followed, in all their forms. */
#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

#define SECOND_PROGRAM     \
	"-- process\n"     \
	"second_program\n" \
	"  in_child\n"

Test(processes, a_forked_child_starts_with_its_parents_frames)
{
	rt_expect_built_tree("processes.c", NULL, RT_ARGV("forks", "fork"), RT_FORKED_TREE);
}

Test(processes, a_raw_clone_is_followed_like_a_fork)
{
	rt_expect_built_tree("processes.c", NULL, RT_ARGV("forks", "clone"), RT_FORKED_TREE);
}

static void expect_separate_rings(const char *const *options, const char *how)
{
	const char *trace =
		rt_record_unharmed(options, RT_ARGV(rt_program("processes.c"), "busy_family", how))
			.trace;
	json_object *info = rt_ask("info", trace, NULL);
	const char *counts = "";
	RT_JSON_EACH (process, info, "processes") {
		const char *pid = rt_test_format("%ld", (long)rt_test_json_int(process, "pid"));
		json_object *leaf =
			rt_function(rt_ask("report", trace, RT_ARGV("--pid", pid)), "leaf");
		counts = rt_test_format("%s%ld\n", counts, (long)rt_test_json_int(leaf, "calls"));
	}
	RT_EXPECT_TEXT(rt_test_sort_lines(counts), "20000\n20001\n20002\n20003\n");
	rt_expect_nothing_lost(trace);
}

Test(processes, a_child_never_writes_into_its_parents_ring)
{
	expect_separate_rings(NULL, "fork");
	expect_separate_rings(NULL, "clone");
	expect_separate_rings(RT_TINY_RING, "fork");
}

Test(processes, a_vfork_childs_calls_before_exec_are_a_thread_of_their_own)
{
	rt_expect_tree("processes.c", "vforks\n"
				      "  before\n"
				      "  after\n"
				      "-- thread\n"
				      "leaf\n" SECOND_PROGRAM);
}

Test(processes, posix_spawn_is_followed)
{
	rt_expect_tree("processes.c", "spawns\n"
				      "  after\n" SECOND_PROGRAM);
}

Test(processes, exec_starts_another_process)
{
	rt_expect_tree("processes.c", "execs (unfinished)\n"
				      "  before\n"
				      "  replace (unfinished)\n" SECOND_PROGRAM);
}

Test(processes, exec_keeps_the_pid_and_names_the_process_before)
{
	const char *trace =
		rt_record_unharmed(NULL, RT_ARGV(rt_program("processes.c"), "execs")).trace;
	json_object *info = rt_ask("info", trace, NULL);
	cr_assert_eq(rt_test_json_count(info, "processes"), 2);
	json_object *first = rt_test_json_at(info, "processes", 0);
	json_object *second = rt_test_json_at(info, "processes", 1);
	cr_expect_eq(rt_test_json_int(second, "pid"), rt_test_json_int(first, "pid"));
	cr_expect_neq(rt_test_json_int(second, "id"), rt_test_json_int(first, "id"));
	cr_expect_eq(rt_test_json_int(second, "parent_id"), rt_test_json_int(first, "id"));
}

Test(processes, a_failed_exec_changes_nothing)
{
	rt_expect_tree("processes.c", "fails_to_exec\n"
				      "  replace\n"
				      "  after\n");
}

Test(processes, a_program_started_with_an_empty_environment_runs_untraced)
{
	rt_expect_tree("processes.c", "execs_without_environment (unfinished)\n"
				      "  before\n"
				      "  replace (unfinished)\n");
}

Test(processes, programs_that_a_shell_starts_are_followed)
{
	rt_expect_command_tree(RT_ARGV("sh", "-c", "\"$0\" | cat; \"$0\"", rt_program("plain.c")),
			       RT_PLAIN_TREE "-- process\n" RT_PLAIN_TREE);
}

Test(processes, a_double_fork_is_followed)
{
	rt_expect_tree("processes.c", "double_fork\n"
				      "-- process\n"
				      "double_fork (inherited, unfinished)\n"
				      "  before\n"
				      "-- process\n"
				      "double_fork (inherited)\n"
				      "  in_child\n");
}

Test(processes, record_waits_for_a_child_that_outlives_its_parent)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace = rt_new_trace_path();
		struct rt_test_process *record = rt_test_start(rt_record_command(
			trace, NULL,
			RT_ARGV(rt_compile(toolchain, "processes.c", NULL), "orphan")));
		RT_EXPECT_TEXT(rt_test_read_line(record), "orphaned");
		cr_expect_eq(rt_test_finish(record).status, 5);
		RT_EXPECT_TEXT(rt_tree_text(trace), "orphan (unfinished)\n"
						    "  before\n"
						    "-- process\n"
						    "orphan (inherited)\n"
						    "  in_child\n");
	}
}

Test(processes, programs_with_one_pid_in_two_namespaces_stay_apart)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *twice = "unshare -rpf \"$0\" && unshare -rpf \"$0\"";
		rt_expect_command_tree(
			RT_ARGV("sh", "-c", twice, rt_compile(toolchain, "plain.c", NULL)),
			RT_PLAIN_TREE "-- process\n" RT_PLAIN_TREE);
	}
}

Test(processes, two_children_with_one_pid_stay_apart)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace = rt_new_trace_path();
		const char *program = rt_compile(toolchain, "processes.c", NULL);
		const char *const *record =
			rt_record_command(trace, NULL, RT_ARGV(program, "reuses_pid"));
		RT_EXPECT_TEXT(rt_test_output(rt_test_join(
				       RT_ARGV("unshare", "-rpf", "--mount-proc"), record)),
			       "child: 0\nchild: 0\n");
		rt_expect_lines(toolchain->name, rt_tree_text(trace),
				"reuses_pid\n"
				"-- process\n"
				"reuses_pid (inherited)\n"
				"  before\n"
				"-- process\n"
				"reuses_pid (inherited)\n"
				"  after\n");
	}
}

Test(processes, an_exec_that_cannot_be_followed_is_named)
{
	struct rt_recording recording = rt_record_unharmed(
		NULL, RT_ARGV(rt_program("processes.c"), "execs_without_environment"));
	RT_EXPECT_CONTAINS(recording.result.err, "environment");
}
