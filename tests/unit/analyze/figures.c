/* The correction, percentiles, and the sizes at which the analyses change gear. */
#include <math.h>

#include "analyze/callers.h"
#include "analyze/profile.h"
#include "analyze/timeline.h"
#include "base/order.h"
#include "support/random.h"
#include "unit/analyze/model.h"

struct answers {
	struct rt_trace *trace;
	struct rt_selection selection;
	rt_profile profile;
	struct rt_tree tree;
};

#define ANSWERS RT_CLEANUP(answers_free) struct answers

static void answers_free(struct answers *answers)
{
	rt_tree_free(&answers->tree);
	rt_profile_free(&answers->profile);
	rt_selection_free(&answers->selection);
	rt_trace_close(answers->trace);
}

static struct answers analyze(struct rt_script *script)
{
	struct answers answers = {.trace = rt_must_open(rt_script_finish(script))};
	RT_MUST(rt_select(answers.trace, &(struct rt_filter){0}, &answers.selection));
	RT_MUST(rt_profile_build(&answers.selection, RT_BY_FUNCTION, &answers.profile));
	RT_MUST(rt_tree_build(&answers.selection, RT_TREE_BY_CALLEE, &answers.tree));
	return answers;
}

/* Self, total, min, p50, p99 and max. */
static const char *measures_of(const struct rt_profile_row *row)
{
	const char *text = "";
	for (int i = 0; i < RT_MEASURE_COUNT; i++)
		text = rt_test_format("%s %s%lu", text, row->measures[i].below_error ? "~" : "",
				      row->measures[i].ns);
	return text + 1;
}

Test(correction, probes_and_stalls_are_taken_out)
{
	RT_SCRIPT script = {.ns_per_tick = 0.5, .probe_ticks = 20, .block_ops = 2};
	rt_script_begin(&script);
	rt_script_enter(&script, 5, 1);
	rt_script_enter(&script, 120, 2);
	RT_SCRIPT_OP(&script, RT_OP_STALL, 9040, 9000);
	rt_script_leave(&script, 80);
	rt_script_leave(&script, 220);
	ANSWERS answers = analyze(&script);
	RT_EXPECT_TEXT(measures_of(&answers.profile.items[0]), "150 200 200 200 200 200");
	RT_EXPECT_TEXT(measures_of(&answers.profile.items[1]), "50 50 50 50 50 50");
}

Test(correction, a_coarse_clock_does_not_bias_a_sum)
{
	RT_SCRIPT script = {.probe_ticks = 14, .error_ticks = 2};
	rt_script_begin(&script);
	for (int i = 0; i < 1000; i++)
		rt_script_call(&script, 1, i % 2 ? 10 : 20);
	ANSWERS answers = analyze(&script);
	RT_EXPECT_TEXT(measures_of(&answers.profile.items[0]), "~1000 ~1000 ~0 ~0 6 6");
}

Test(correction, no_time_is_negative_and_no_parent_is_less_than_its_children)
{
	RT_SCRIPT script = {.probe_ticks = 100};
	rt_script_begin(&script);
	rt_script_enter(&script, 1, 1);
	rt_script_call(&script, 2, 130);
	rt_script_call(&script, 3, 10);
	rt_script_leave(&script, 1);
	ANSWERS answers = analyze(&script);
	RT_EXPECT_TEXT(measures_of(&answers.profile.items[0]), "0 0 ~0 ~0 ~0 ~0");
	const double totals[] = {30, 30, 0};
	const double selves[] = {0, 30, 0};
	for (size_t i = 0; i < RT_COUNT(totals); i++) {
		cr_expect_eq(answers.tree.totals.items[i + 1][RT_NS], totals[i]);
		cr_expect_eq(answers.tree.paths.all.items[i + 1].self[RT_NS], selves[i]);
	}
}

static int compare_lengths(const void *a, const void *b)
{
	return RT_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Within 1%, before it was rounded to the nanosecond. */
static bool is_near(struct rt_estimate estimate, uint64_t exact)
{
	return fabs((double)estimate.ns - (double)exact) <= 0.01 * (double)exact + 0.5;
}

Test(percentiles, are_within_one_percent_also_when_functions_crowd_the_cache)
{
	enum {
		FUNCTIONS = 1000,
		CALLS = 200,
	};
	static uint64_t lengths[FUNCTIONS][CALLS];
	struct rt_test_random random = {7};
	RT_SCRIPT script = {.function_count = FUNCTIONS};
	rt_script_begin(&script);
	for (int i = 0; i < FUNCTIONS * CALLS; i++) {
		int function = i % FUNCTIONS;
		uint64_t length = 100 + rt_test_random_below(&random, 2ULL << function % 36);
		lengths[function][i / FUNCTIONS] = length;
		rt_script_call(&script, 1 + function, length);
	}

	ANSWERS answers = analyze(&script);
	cr_assert_eq(answers.profile.count, FUNCTIONS);
	for (int i = 0; i < FUNCTIONS; i++) {
		const struct rt_profile_row *row = &answers.profile.items[i];
		qsort(lengths[i], CALLS, sizeof(uint64_t), compare_lengths);
		cr_assert(
			row->samples == CALLS &&
				is_near(row->measures[RT_MEASURE_P50], lengths[i][CALLS / 2 - 1]) &&
				is_near(row->measures[RT_MEASURE_P99], lengths[i][CALLS - 3]) &&
				row->measures[RT_MEASURE_MIN].ns == lengths[i][0] &&
				row->measures[RT_MEASURE_MAX].ns == lengths[i][CALLS - 1],
			"f%d", i + 1);
	}
}

Test(scale, recursion_200000_deep_is_counted_once)
{
	enum {
		DEPTH = 200000
	};
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (int i = 0; i < DEPTH; i++) {
		rt_script_enter(&script, 1, 1 + i % 2);
		rt_script_call(&script, 3, 1);
	}
	for (int i = 0; i < DEPTH; i++)
		rt_script_leave(&script, 1);

	ANSWERS answers = analyze(&script);
	cr_expect_eq(answers.profile.items[0].measures[RT_MEASURE_TOTAL].ns, 4 * DEPTH - 1);
	cr_expect_eq(answers.tree.totals.count, 1 + 2 * DEPTH);
	cr_expect_eq(answers.tree.totals.items[0][RT_NS], 4 * DEPTH - 1);
	RT_CLEANUP(rt_tree_free) struct rt_tree inverted = {0};
	RT_MUST(rt_tree_invert(&answers.tree, answers.trace, "f3", 0, &inverted));
	/* The node above the roots, f3, f3 < f1, f3 < f2, and f3 < f2 < f1. */
	cr_expect_eq(inverted.totals.count, 5);
	cr_expect_eq(inverted.paths.all.items[inverted.first_child[0]].calls, DEPTH);
}

Test(scale, more_busy_threads_than_the_timeline_can_hold_stay_in_order)
{
	enum {
		THREADS = 80,
		CALLS = 30000,
	};
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	for (int thread = 0; thread < THREADS; thread++) {
		for (int i = 0; i < CALLS; i++)
			rt_script_call(&script, 1, 1);
		rt_script_next_thread(&script);
	}
	ANSWERS answers = analyze(&script);
	RT_CLEANUP(rt_timeline_close_at) struct rt_timeline *timeline = NULL;
	RT_MUST(rt_timeline_open(&answers.selection, &timeline));
	const struct rt_call *call;
	for (uint32_t i = 0; i < THREADS * CALLS; i++) {
		uint32_t start = 1 + 2 * (i / THREADS);
		RT_MUST(rt_timeline_next(timeline, &call));
		if (!call || call->thread != i % THREADS || call->start_ns != start)
			cr_assert_fail("call %u", i);
	}
	RT_MUST(rt_timeline_next(timeline, &call));
	cr_expect_null(call);
}

Test(nonsense, ops_that_break_the_rules_lose_their_block_and_no_more)
{
	RT_SCRIPT script = {0};
	rt_script_begin(&script);
	rt_script_call(&script, 1, 10);
	rt_script_end_block(&script);
	rt_script_call(&script, 1, 10);
	rt_script_leave(&script, 1);
	rt_script_end_block(&script);
	rt_script_call(&script, 1, 10);
	rt_script_call(&script, 9, 10);
	rt_script_end_block(&script);
	rt_script_call(&script, 1, 10);

	ANSWERS answers = analyze(&script);
	struct rt_event_counts counts = rt_selection_count(&answers.selection);
	cr_expect_eq(counts.stored, 4);
	cr_expect_eq(counts.lost_by_cause[RT_LOSS_DAMAGED], 7);
	cr_assert_eq(answers.profile.count, 1);
	RT_EXPECT_TEXT(measures_of(&answers.profile.items[0]), "20 20 10 10 10 10");
}

/* Flips a bit in one message, and mends its checksum. */
static void garble(uint8_t *file, size_t size, struct rt_test_random *random)
{
	size_t at = sizeof(struct rt_file_header);
	size_t target = at + rt_test_random_below(random, size - at);
	struct rt_frame_header header;
	for (;; at += sizeof(header) + header.size) {
		memcpy(&header, file + at, sizeof(header));
		if (target < at + sizeof(header) + header.size)
			break;
	}
	if (target >= at + sizeof(header))
		file[target] ^= 1 << rt_test_random_below(random, 8);
	header.checksum = rt_frame_checksum(&header, file + at + sizeof(header));
	memcpy(file + at, &header, sizeof(header));
}

Test(nonsense, garbled_messages_give_answers_that_agree_with_each_other)
{
	for (uint64_t seed = 0; seed < 500; seed++) {
		struct rt_test_random random = {seed};
		RT_CLEANUP(rt_vector_free) rt_model_calls unused = {0};
		const char *path = rt_model_generate(seed, true, &unused);
		size_t size;
		uint8_t *file = (uint8_t *)rt_test_read_file(path, &size);
		for (uint64_t i = 0; i <= seed % 8; i++)
			garble(file, size, &random);
		rt_test_write_file(path, file, size);

		ANSWERS answers = {.trace = rt_must_open(path)};
		struct rt_filter filter = {.until_ns = seed % 2 * 9000};
		RT_CLEANUP(rt_timeline_close_at) struct rt_timeline *timeline = NULL;
		RT_MUST(rt_select(answers.trace, &filter, &answers.selection));
		RT_MUST(rt_tree_build(&answers.selection, RT_TREE_BY_CALLEE, &answers.tree));
		RT_MUST(rt_profile_build(&answers.selection, RT_BY_FUNCTION, &answers.profile));
		RT_MUST(rt_timeline_open(&answers.selection, &timeline));

		uint64_t calls = 0;
		RT_VECTOR_EACH (row, &answers.profile)
			calls += row->calls;
		for (const struct rt_call *call;;) {
			RT_MUST(rt_timeline_next(timeline, &call));
			if (!call)
				break;
			calls -=
				call->origin == RT_FRAME_CALLED && rt_callee_function(call->callee);
		}
		cr_assert_eq(calls, 0, "seed %lu", seed);
	}
}
