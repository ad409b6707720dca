/* Trace files that are cut, split, too new, or no trace at all. */
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"
#include "trace/format.h"

static const char *record_calls(const char *const *options, const char *size)
{
	return rt_expect_own_counts(options, RT_ARGV(rt_program("calls.c"), "counted", size)).trace;
}

static void expect_all_readers_to_refuse(const char *path, const char *const *words)
{
	for (const char *const *command = RT_ARGV("report", "tree", "replay", "info"); *command;
	     command++)
		rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, *command, path, "--json")), 1,
				  words);
	rt_expect_refusal(rt_test_run(RT_ARGV(RT_RINGTRACE, "export", path, "--to", "folded")), 1,
			  words);
}

Test(trace_files, a_path_that_is_no_trace_is_refused)
{
	const char *text = rt_test_path("notes"), *missing = rt_test_path("missing");
	rt_test_write_text(text, "some words that are long enough to be a header\n");
	expect_all_readers_to_refuse(text, RT_ARGV(text, "not a trace"));
	expect_all_readers_to_refuse(rt_test_scratch(), RT_ARGV(rt_test_scratch(), "not a trace"));
	expect_all_readers_to_refuse(missing, RT_ARGV(missing, "No such file"));
}

static void expect_header_to_be_too_new(uint32_t version, uint32_t required_features)
{
	const char *trace = record_calls(NULL, "3"), *segment = rt_segment_paths(trace)[0];
	size_t size;
	struct rt_file_header *header = (void *)rt_test_read_file(segment, &size);
	header->version = version;
	header->required_features = required_features;
	rt_test_write_file(segment, header, size);
	expect_all_readers_to_refuse(trace, RT_ARGV("newer"));
}

Test(trace_files, a_newer_version_is_refused)
{
	expect_header_to_be_too_new(RT_TRACE_VERSION + 1, 0);
}

Test(trace_files, an_unknown_required_feature_is_refused)
{
	expect_header_to_be_too_new(RT_TRACE_VERSION, 1U << 31);
}

/* Cuts the file shorter and shorter. Returns how many different numbers of events it had. */
static int expect_cuts_to_open(const char *trace, const char *file)
{
	struct stat status;
	cr_assert(stat(file, &status) == 0);
	long events = rt_test_json_int(rt_ask("info", trace, NULL), "events");
	int answers = 1;
	/* Steps shrink towards the start, so that every byte of the header is a cut. */
	for (off_t size = status.st_size - 1; size >= 0; size -= 1 + size / 16) {
		cr_assert(truncate(file, size) == 0);
		json_object *info = rt_ask("info", trace, NULL);
		cr_assert(rt_test_json_bool(info, "cut"), "a cut at %ld is not told", (long)size);
		long left = rt_test_json_int(info, "events");
		cr_assert_leq(left, events);
		if (left < events)
			cr_assert_eq(rt_test_json_int(rt_ask("report", trace, NULL), "events"),
				     left);
		answers += left < events;
		events = left;
	}
	return answers;
}

Test(trace_files, a_cut_segment_opens_up_to_its_last_whole_block)
{
	const char *trace = record_calls(NULL, "24");
	cr_expect_geq(expect_cuts_to_open(trace, rt_segment_paths(trace)[0]), 4);
}

Test(trace_files, a_cut_recording_file_costs_no_events)
{
	const char *trace = record_calls(NULL, "3");
	cr_expect_eq(expect_cuts_to_open(trace, rt_test_format("%s/" RT_RECORDING_FILE, trace)), 1);
}

Test(trace_files, a_report_says_that_its_trace_was_cut)
{
	const char *trace = record_calls(NULL, "24");
	rt_test_output(RT_ARGV("truncate", "-s", "-1000", rt_segment_paths(trace)[0]));
	struct rt_test_result result = rt_test_run(RT_ARGV(RT_RINGTRACE, "report", trace));
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.out, "fibonacci");
	RT_EXPECT_CONTAINS(rt_test_format("%s%s", result.out, result.err), " cut");
}

Test(trace_files, each_segment_opens_alone_with_its_names_and_open_frames)
{
	const char *trace = record_calls(RT_ARGV("--segment-size", "64K"), "26");
	long segments = 0, leaves = 0;
	for (const char *const *segment = rt_segment_paths(trace); *segment;
	     segment++, segments++) {
		json_object *tree = rt_ask("tree", *segment, NULL);
		RT_JSON_EACH (root, tree, "roots")
			RT_EXPECT_TEXT(rt_test_json_string(root, "name"), "counted");
		json_object *report = rt_ask("report", *segment, NULL);
		RT_JSON_EACH (row, report, "functions")
			if (!strcmp(rt_test_json_string(row, "name"), "leaf"))
				leaves += rt_test_json_int(row, "calls");
	}
	cr_expect_geq(segments, 3);
	rt_expect_counts(trace, rt_test_format("leaf %ld\n", leaves));
}
