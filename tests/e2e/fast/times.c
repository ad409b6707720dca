/* What a recording with --fast says of the times that it did not measure. */
#include <stdio.h>
#include <stdlib.h>

#include "e2e/fast/untimed.h"
#include "support/files.h"
#include "trace/format.h"

enum {
	/* Of the 60 ms for which tiny.cpp blocks: a correction takes out a little. */
	LEAST_BLOCKED_NS = 59000000
};

static const char *record_nests(const char *const *options, const char *tiny)
{
	return rt_record_untimed(options, rt_tiny_scenario(rt_usual_toolchain, "nests"), tiny);
}

static json_object *child(json_object *node, const char *name)
{
	return rt_test_json_find(node, "children", "name", name);
}

Test(fast, times_that_were_not_measured_are_null_or_labelled_as_sampled)
{
	const char *trace = record_nests(NULL, "leaf");
	json_object *report = rt_ask("report", trace, NULL);
	json_object *leaf = rt_function(report, "leaf"), *seldom = rt_function(report, "seldom");
	cr_expect(!rt_test_json_field(leaf, "total_ns") && !rt_test_json_field(leaf, "self_ns"));
	cr_expect_eq(rt_untimed_calls(leaf) + rt_test_json_int(leaf, "sampled_calls"),
		     rt_test_json_int(leaf, "calls"));
	cr_expect(!rt_untimed_calls(seldom) && rt_test_json_field(seldom, "total_ns"));

	struct rt_test_result text = rt_test_run(RT_ARGV(RT_RINGTRACE, "report", trace));
	RT_EXPECT_CONTAINS(text.out, "  leaf  [sampled: ");
	RT_EXPECT_CONTAINS(text.err, "recorded with --fast");

	long without_times = 0;
	RT_JSON_EACH (call, rt_ask("replay", trace, RT_ARGV("--only", "branch")), "calls")
		without_times += !rt_test_json_field(call, "start_ns") &&
				 !rt_test_json_field(call, "duration_ns");
	cr_expect_eq(without_times, rt_untimed_calls(rt_function(report, "branch")));
}

/* Its length comes from the counts that each block opens with, and its total from every op. */
static void expect_one_length(const char *trace, const char *function)
{
	json_object *report = rt_ask("report", trace, NULL);
	json_object *row = rt_function(report, function);
	long length = rt_test_json_int(row, "max_ns"), total = rt_test_json_int(row, "total_ns");
	/* Each op's time is rounded to a thousandth of a nanosecond. */
	cr_expect(length > 0 && labs(length - total) <= rt_test_json_int(report, "events") / 1000,
		  "%s took %ld ns, or %ld", function, length, total);
}

Test(fast, a_long_call_is_corrected_for_each_event_at_its_own_cost)
{
	const char *trace = record_nests(NULL, "leaf");
	cr_expect_gt(rt_test_json_number(rt_ask("info", trace, NULL), "untimed_probe_cost_ns"), 0);
	expect_one_length(trace, "nests");
	expect_one_length(rt_record_untimed(NULL, rt_tiny_scenario(rt_usual_toolchain, "switches"),
					    "may_yield"),
			  "fiber");
}

static const char *slow(const char *trace, const char *function)
{
	return rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", trace, function));
}

Test(fast, a_tiny_function_that_blocks_shows_in_its_caller_and_is_timed_again)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		for (int tries = 1;; tries++) {
			const char *trace = rt_record_untimed(
				NULL, rt_tiny_scenario(toolchain, "blocks"), "look_up");
			json_object *root =
				rt_test_json_at(rt_ask("tree", trace, NULL), "roots", 0);
			json_object *first = child(root, "first_miss");
			json_object *again = child(child(root, "second_miss"), "look_up");
			cr_assert_geq(rt_test_json_int(first, "total_ns"), LEAST_BLOCKED_NS);
			if (rt_untimed_calls(child(first, "look_up")) && !rt_untimed_calls(again)) {
				cr_expect_geq(rt_test_json_int(first, "self_ns"), LEAST_BLOCKED_NS);
				cr_expect_geq(rt_test_json_int(again, "self_ns"), LEAST_BLOCKED_NS);
				RT_EXPECT_CONTAINS(slow(trace, "first_miss"),
						   "is in first_miss or its untimed callees");
				RT_EXPECT_CONTAINS(slow(trace, "look_up"),
						   "The slowest timed call to look_up");
				break;
			}
			cr_assert_lt(tries, RT_MOST_TRIES, "it was not untimed and then timed");
		}
	}
}

static void expect_timed(const char *trace, const char *function)
{
	cr_expect_eq(rt_untimed_calls(rt_function(rt_ask("report", trace, NULL), function)), 0,
		     "%s", function);
}

Test(fast, a_function_that_the_user_names_stays_timed)
{
	expect_timed(record_nests(RT_ARGV("--only", "*", "--only", "leaf"), "descend"), "leaf");
	expect_timed(record_nests(RT_ARGV("--args", "bra*"), "leaf"), "branch");
	expect_timed(record_nests(RT_ARGV("--when", "nests>1ms", "--when", "le*>1h"), "descend"),
		     "leaf");
	expect_timed(rt_record_untimed(RT_ARGV("--stack", "may_r*"),
				       rt_tiny_scenario(rt_usual_toolchain, "raises"), "leaf"),
		     "may_raise");
}

Test(fast, a_function_with_no_caller_to_bear_its_time_stays_timed)
{
	const char *const *command = rt_tiny_scenario(rt_usual_toolchain, "has_no_caller");
	expect_timed(rt_record_untimed(NULL, command, "descend"), "branch");
}

static uint32_t required_features(const char *trace)
{
	struct rt_file_header header;
	FILE *file = fopen(rt_segment_paths(trace)[0], "re");
	cr_assert(file && fread(&header, sizeof(header), 1, file) == 1);
	fclose(file);
	return header.required_features;
}

Test(fast, only_such_a_trace_is_refused_by_a_reader_that_would_misread_it)
{
	const char *const *command = RT_ARGV(rt_program("plain.c"));
	cr_expect_eq(required_features(rt_record(RT_FAST, command).trace),
		     RT_TRACE_FEATURE_UNTIMED);
	cr_expect_eq(required_features(rt_record(NULL, command).trace), 0);
}
