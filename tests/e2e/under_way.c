/* What an attached recording shows of a program that was already running. */
#include <signal.h>
#include <sys/wait.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"

struct attached {
	struct rt_test_process *program, *ringtrace;
	const char *trace;
};

static struct attached attach_to_command(const char *const *command, const char *const *options)
{
	struct attached attached = {.trace = rt_new_trace_path()};
	attached.program = rt_test_start(command);
	RT_EXPECT_TEXT(rt_test_read_line(attached.program), "waiting");
	attached.ringtrace = rt_test_start(rt_test_join(
		RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh", RT_RINGTRACE, "attach",
			rt_test_format("%d", rt_test_pid(attached.program)), "-o", attached.trace),
		options));
	RT_EXPECT_CONTAINS(rt_test_read_line(attached.ringtrace), "until Ctrl-C");
	return attached;
}

static struct attached attach_to(const struct rt_toolchain *toolchain, const char *scenario,
				 const char *const *options)
{
	return attach_to_command(RT_ARGV(rt_compile(toolchain, "costly.c", NULL), scenario),
				 options);
}

static const char *run_to_end(struct attached attached)
{
	cr_expect_eq(rt_test_finish(attached.program).status, 0);
	cr_expect_eq(rt_test_finish(attached.ringtrace).status, 0);
	return attached.trace;
}

Test(under_way, outer_frames_are_begun_earlier_and_pair_with_their_leaves)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		rt_expect_lines(
			toolchain->name,
			rt_tree_text(run_to_end(attach_to(toolchain, "returns_first", NULL))),
			"returns_first (inherited)\n"
			"  relay (inherited)\n"
			"    grows (inherited)\n"
			"      waits (inherited)\n"
			"      after\n"
			"  rare\n");
		rt_expect_lines(toolchain->name,
				rt_tree_text(run_to_end(attach_to(toolchain, "calls_first", NULL))),
				"calls_first (inherited)\n"
				"  relay\n"
				"    rare\n");
	}
}

Test(under_way, a_catch_ends_the_frames_that_were_thrown_out_of)
{
	const char *program = rt_compile(rt_penter_toolchain, "exceptions.cpp", NULL);
	const char *trace =
		run_to_end(attach_to_command(RT_ARGV(program, "waits_then_catches"), NULL));
	RT_EXPECT_CONTAINS(rt_tree_text(trace), "\n      thrower (unwound)\n    after\n");
}

Test(under_way, an_outer_frame_that_is_not_chosen_is_left_out)
{
	const char *const *options = RT_ARGV("--skip", "grows", "--skip", "waits");
	RT_EXPECT_TEXT(
		rt_tree_text(run_to_end(attach_to(rt_penter_toolchain, "returns_first", options))),
		"returns_first (inherited)\n"
		"  relay (inherited)\n"
		"    after\n"
		"  rare\n");
}

Test(under_way, a_stack_that_cannot_be_unwound_gives_no_false_root)
{
	RT_EXPECT_TEXT(rt_tree_text(run_to_end(attach_to(rt_usual_toolchain, "is_in_fiber", NULL))),
		       "[unknown callers] (inherited, unfinished)\n"
		       "  after\n");
}

Test(under_way, outer_frames_are_found_again_after_a_gap)
{
	struct attached attached = attach_to(rt_usual_toolchain, "resumes",
					     RT_ARGV("--budget", "off", "--ring-size", "64K"));
	rt_test_suspend(attached.ringtrace);
	rt_test_send(attached.program, "go\n");
	RT_EXPECT_TEXT(rt_test_read_line(attached.program), "done");
	kill(rt_test_pid(attached.ringtrace), SIGCONT);
	while (rt_test_run(RT_ARGV(RT_RINGTRACE, "report", attached.trace, "--only", "after"))
		       .status)
		rt_test_send(attached.program, "again\n");

	json_object *tree = rt_ask("tree", run_to_end(attached), NULL);
	cr_expect_gt(rt_test_json_int(tree, "lost_events"), 0);
	cr_expect_eq(rt_test_json_count(tree, "roots"), 1);
	rt_test_json_find(rt_test_json_find(tree, "roots", "name", "resumes"), "children", "name",
			  "after");
}

Test(under_way, with_no_budget_the_counts_between_two_marks_are_exact)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace =
			run_to_end(attach_to(toolchain, "marks", RT_ARGV("--budget", "off")));
		rt_expect_nothing_lost(trace);
		rt_expect_counts(trace, "start_mark 1\n"
					"runs_burst 1\n"
					"burst 2\n"
					"tiny 200000\n"
					"rare 2\n"
					"end_mark 1\n");
	}
}

Test(under_way, attach_has_a_budget_unless_told_otherwise)
{
	struct attached attached = attach_to(rt_usual_toolchain, "chats", NULL);
	while (!strstr(rt_test_run(RT_ARGV(RT_RINGTRACE, "info", attached.trace)).out,
		       "tiny, from"))
		rt_test_send(attached.program, "again\n");
	json_object *report = rt_ask("report", run_to_end(attached), NULL);
	cr_expect_null(rt_test_json_field(rt_function(report, "tiny"), "calls"));
}
