/* What is left out on purpose: functions that a budget mutes, and those that are not chosen. */
#include <signal.h>
#include <sys/wait.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

#define BUDGET "--budget", "10%"

static const char *record_costly(const struct rt_toolchain *toolchain, const char *scenario,
				 const char *const *options)
{
	const char *program = rt_compile(toolchain, "costly.c", NULL);
	const char *trace = rt_record_unharmed(options, RT_ARGV(program, scenario)).trace;
	rt_expect_nothing_lost(trace);
	return trace;
}

static const char *muted_names(json_object *answer)
{
	const char *names = "";
	RT_JSON_EACH (muted, answer, "muted")
		names = rt_test_format("%s%s\n", names, rt_test_json_string(muted, "name"));
	return rt_test_sort_lines(names);
}

/* The lines "PATH CALLS" for calls of `name`. */
static const char *paths_to(const char *name, json_object *node, const char *key, const char *path)
{
	const char *lines = "";
	RT_JSON_EACH (child, node, key) {
		const char *own = rt_test_json_string(child, "name");
		const char *longer = rt_test_format("%s/%s", path, own);
		if (!strcmp(own, name))
			lines = rt_test_format("%s%s %ld\n", lines, longer,
					       rt_test_json_int(child, "calls"));
		lines = rt_test_format("%s%s", lines, paths_to(name, child, "children", longer));
	}
	return rt_test_sort_lines(lines);
}

Test(budget, a_muted_functions_frame_holds_only_the_calls_that_it_made)
{
	RT_EACH_TOOLCHAIN (toolchain) {
		const char *trace = record_costly(toolchain, "nests", RT_ARGV(BUDGET));
		json_object *tree = rt_ask("tree", trace, NULL);
		RT_EXPECT_TEXT(muted_names(tree), "relay\ntiny\n");
		RT_EXPECT_TEXT(paths_to("after", tree, "roots", ""), "/nests/after 1\n");
		RT_EXPECT_TEXT(paths_to("rare", tree, "roots", ""),
			       "/nests/rare 1\n"
			       "/nests/relay/chatter/burst/rare 40\n");
	}
}

Test(budget, a_function_can_be_muted_while_its_fiber_is_suspended)
{
	json_object *tree =
		rt_ask("tree", record_costly(rt_usual_toolchain, "parks", RT_ARGV(BUDGET)), NULL);
	RT_EXPECT_TEXT(muted_names(tree), "relay\ntiny\n");
	RT_EXPECT_TEXT(paths_to("after", tree, "roots", ""), "/in_fiber/after 1\n");
}

Test(budget, every_reading_command_says_what_was_muted)
{
	const char *trace =
		record_costly(rt_usual_toolchain, "nests", RT_ARGV(BUDGET, "--segment-size", "4K"));
	for (const char *const *command = RT_ARGV("report", "tree", "replay"); *command;
	     command++) {
		const char *const *options = RT_ARGV("--only", "after");
		const char *const *line = RT_ARGV(RT_RINGTRACE, *command, trace);
		RT_EXPECT_CONTAINS(rt_test_run(rt_test_join(line, options)).err,
				   "tiny was muted from ");
		RT_EXPECT_TEXT(muted_names(rt_ask(*command, trace, options)), "relay\ntiny\n");
	}
	RT_EXPECT_CONTAINS(rt_test_run(RT_ARGV(RT_RINGTRACE, "export", trace)).err,
			   "tiny was muted from ");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)), "tiny, from ");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "report", trace)), "tiny  [muted]");
}

Test(budget, a_count_that_muting_cut_short_is_null)
{
	const char *trace = record_costly(rt_usual_toolchain, "nests", RT_ARGV(BUDGET));
	json_object *report = rt_ask("report", trace, NULL);
	json_object *tiny = rt_function(report, "tiny");
	cr_expect_null(rt_test_json_field(tiny, "calls"));
	cr_expect_lt(rt_test_json_int(tiny, "calls_seen"), 4000000);
	cr_expect_eq(rt_test_json_int(rt_function(report, "burst"), "calls"), 40);
	json_object *threads = rt_ask("report", trace, RT_ARGV("--by", "thread"));
	cr_expect_null(rt_test_json_field(rt_test_json_at(threads, "threads", 0), "calls"));

	long first = rt_test_json_int(rt_test_json_at(report, "muted", 0), "from_ns");
	json_object *before =
		rt_ask("report", trace, RT_ARGV("--until", rt_test_format("%ldns", first - 100)));
	RT_EXPECT_TEXT(muted_names(before), "");
	cr_expect_gt(rt_test_json_int(rt_function(before, "relay"), "calls"), 0);
}

Test(budget, a_function_that_the_user_named_is_never_muted)
{
	const char *trace = record_costly(rt_usual_toolchain, "nests",
					  RT_ARGV(BUDGET, "--only", "tiny", "--only", "re*"));
	json_object *report = rt_ask("report", trace, NULL);
	RT_EXPECT_TEXT(muted_names(report), "relay\n");
	cr_expect_eq(rt_test_json_int(rt_function(report, "tiny"), "calls"), 4000000);
}

Test(budget, a_short_program_is_recorded_whole)
{
	struct rt_recording recording = rt_record(RT_ARGV(BUDGET), RT_ARGV(rt_program("plain.c")));
	RT_EXPECT_TEXT(rt_tree_text(recording.trace), RT_PLAIN_TREE);
}

Test(budget, a_bad_share_is_refused)
{
	for (const char *const *share = RT_ARGV("10", "0%", "100%", "-5%", "ten", ""); *share;
	     share++)
		rt_expect_refusal(rt_record(RT_ARGV("--budget", *share), RT_ARGV("true")).result,
				  125, RT_ARGV("--budget", "off"));
}

Test(choice, the_callees_of_a_skipped_function_are_counted_under_its_caller)
{
	RT_EACH_TOOLCHAIN (toolchain)
		RT_EXPECT_TEXT(
			rt_merged_paths(record_costly(
				toolchain, "nests", RT_ARGV("--skip", "relay", "--skip", "tiny"))),
			"nests 1\n"
			"nests;after 1\n"
			"nests;chatter 1\n"
			"nests;chatter;burst 40\n"
			"nests;chatter;burst;rare 40\n"
			"nests;rare 1\n");
}

Test(choice, only_chosen_events_count_as_lost)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *record = rt_test_start(rt_record_command(
		trace, RT_ARGV("--skip", "tiny", "--when-full", "drop", "--ring-size", "64K"),
		RT_ARGV(rt_program("costly.c"), "floods")));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	rt_test_suspend(record);
	rt_test_send(record, "go\n");
	RT_EXPECT_TEXT(rt_test_read_line(record), "done");
	kill(rt_test_pid(record), SIGCONT);
	cr_expect_eq(rt_test_finish(record).status, 0);

	/* Two each of floods, after, burst and rare. */
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_eq(rt_test_json_int(report, "events") + rt_test_json_int(report, "lost_events"),
		     8);
}

Test(choice, module_keeps_only_the_native_modules_that_match)
{
	const char *plugin = rt_copy_binary(rt_compile(rt_usual_toolchain, "plugin.c",
						       RT_ARGV("-shared", "-fPIC", "-DNAME=apple")),
					    "apple.so");
	const char *const *command =
		RT_ARGV(rt_copy_binary(rt_program("loader.c"), "host"), "loads", plugin);
	RT_EXPECT_TEXT(rt_tree_text(rt_record_unharmed(RT_ARGV("--module", "app*"), command).trace),
		       "plugin_loaded\n"
		       "plugin_run\n"
		       "  apple\n"
		       "plugin_unloaded\n");
	RT_EXPECT_TEXT(rt_tree_text(rt_record_unharmed(RT_ARGV("--module", "host"), command).trace),
		       "loads\n");
}
