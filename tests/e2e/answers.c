/* What the reading commands say of a real recording. */
#include <stdlib.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/tree.h"
#include "support/files.h"

static const char *record_calls(const char *const *options, const char *scenario)
{
	return rt_record_unharmed(options, RT_ARGV(rt_program("calls.c"), scenario)).trace;
}

Test(answers, folded_stacks_count_the_calls_that_had_exactly_that_stack)
{
	const char *trace = rt_record(NULL, RT_ARGV(rt_program("plain.c"))).trace;
	const char *const *export =
		RT_ARGV(RT_RINGTRACE, "export", trace, "--to", "folded", "--weight", "calls");
	const char *folded = rt_test_output(export);
	RT_EXPECT_TEXT(rt_test_sort_lines(folded), "main 1\n"
						   "main;show 1\n"
						   "main;sum_of_squares 1\n"
						   "main;sum_of_squares;square 2\n");
	RT_EXPECT_TEXT(rt_merged_paths(trace), rt_test_sort_lines(folded));
	RT_EXPECT_TEXT(rt_test_output(rt_test_join(export, RT_ARGV("-o", rt_test_path("folded")))),
		       "");
	RT_EXPECT_TEXT(rt_test_read_file(rt_test_path("folded"), NULL), folded);
}

static void expect_true_time(const char *clock)
{
	struct rt_recording recording =
		rt_record(RT_ARGV("--clock", clock), RT_ARGV(rt_program("calls.c"), "timed"));
	char *rest;
	double least = strtod(recording.result.out, &rest), most = strtod(rest, NULL);
	double total = rt_test_json_number(
		rt_function(rt_ask("report", recording.trace, NULL), "nap"), "total_ns");
	cr_expect(total >= 0.99 * least && total <= 1.01 * most,
		  "%s: %.0f ns is not within %.0f to %.0f", clock, total, least, most);
}

Test(answers, times_agree_with_the_programs_own_clock)
{
	expect_true_time("cycles");
	expect_true_time("monotonic");
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The raw durations of the function's calls, shortest first. There must be `count`. */
static const double *raw_durations(const char *trace, const char *name, size_t count)
{
	json_object *replay = rt_ask("replay", trace, RT_ARGV("--depth", "2"));
	double *durations =
		rt_test_keep(calloc(rt_test_json_count(replay, "calls"), sizeof(double)));
	size_t found = 0;
	RT_JSON_EACH (call, replay, "calls")
		if (!strcmp(rt_test_json_string(call, "name"), name))
			durations[found++] = rt_test_json_number(call, "duration_ns");
	cr_assert_eq(found, count);
	qsort(durations, count, sizeof(double), compare_numbers);
	return durations;
}

/* The corrected durations, as the raw ones hold the tracer's own stalls. */
Test(answers, percentiles_are_within_one_percent_of_the_recorded_durations)
{
	const char *trace = record_calls(NULL, "varied");
	const char *calls = rt_test_path("calls.csv");
	rt_test_output(
		RT_ARGV(RT_RINGTRACE, "export", trace, "--to", "csv", "--rows=calls", "-o", calls));
	const char *column =
		rt_test_output(RT_ARGV("awk", "-F,", "$1 ~ /^.spin.$/ { print $(NF - 4) }", calls));
	double corrected[1001];
	for (size_t i = 0; i < 1001; i++)
		corrected[i] = strtod(column, (char **)&column);
	qsort(corrected, 1001, sizeof(double), compare_numbers);
	json_object *row = rt_function(rt_ask("report", trace, NULL), "spin");
	const struct {
		const char *field;
		int rank;
	} figures[] = {{"min_ns", 0}, {"p50_ns", 500}, {"p99_ns", 990}, {"max_ns", 1000}};
	for (size_t i = 0; i < sizeof(figures) / sizeof(*figures); i++) {
		double figure = rt_test_json_number(row, figures[i].field),
		       truth = corrected[figures[i].rank];
		cr_expect(figure >= 0.99 * truth && figure <= 1.01 * truth, "%s is %.0f, not %.0f",
			  figures[i].field, figure, truth);
	}
}

/* Nearly all of the raw time is probes. Medians, since a busy host stretches some calls. */
Test(answers, a_caller_of_a_million_tiny_calls_is_not_charged_for_the_probes)
{
	const char *trace = record_calls(NULL, "tiny_calls");
	double raw = raw_durations(trace, "thousand_calls", 1000)[500];
	double corrected = rt_test_json_number(
		rt_function(rt_ask("report", trace, NULL), "thousand_calls"), "p50_ns");
	cr_expect(corrected >= 0 && corrected < 0.75 * raw, "%.0f ns of a raw %.0f", corrected,
		  raw);
	json_object *process = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
	cr_expect_gt(rt_test_json_number(process, "probe_cost_ns"), 0);
}

Test(answers, waits_on_a_full_ring_are_shown_and_taken_out)
{
	const char *trace =
		rt_expect_own_counts(RT_TINY_RING, RT_ARGV(rt_program("calls.c"), "counted", "20"))
			.trace;
	json_object *process = rt_test_json_at(rt_ask("info", trace, NULL), "processes", 0);
	double stalled = rt_test_json_number(process, "stalled_ns");
	json_object *outermost =
		rt_test_json_at(rt_ask("replay", trace, RT_ARGV("--depth", "1")), "calls", 0);
	double raw = rt_test_json_number(outermost, "duration_ns");
	json_object *report = rt_ask("report", trace, NULL);
	double total = rt_test_json_number(rt_function(report, "counted"), "total_ns");
	cr_expect(stalled > 0 && total <= raw - stalled + 0.01 * raw,
		  "%.0f ns of a raw %.0f, with %.0f stalled", total, raw, stalled);
	cr_expect_leq(rt_test_json_number(rt_function(report, "fibonacci"), "total_ns"), raw,
		      "recursion is counted more than once");
}
