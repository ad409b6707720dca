#include <sys/param.h>

#include "support/random.h"
#include "trace/read/wait_layers.h"
#include "unit/trace/script.h"

enum {
	STEPS = 20000,
	SEEDS = 40,
};

/* The truth has a part for each step, and a step is `scale` ticks. */
struct planted {
	struct rt_wait_layers layers;
	uint64_t scale;
	uint8_t parts[STEPS];
};

static void plant(struct planted *planted, enum rt_part part, uint64_t start, uint64_t length)
{
	const uint64_t end = MIN(start + length, STEPS), scale = planted->scale;
	RT_MUST(rt_wait_layers_add(&planted->layers,
				   (struct rt_wait_span){start * scale, end * scale, part}));
	for (uint64_t at = start; at < end; at++)
		planted->parts[at] = part < RT_PART_LOCK ? part : MAX(planted->parts[at], part);
}

static void plant_all(struct planted *planted, struct rt_test_random *seed)
{
	memset(planted->parts, RT_PART_UNKNOWN, STEPS);
	for (uint64_t at = 0, length; at < STEPS; at += length + !rt_test_random_below(seed, 5)) {
		length = rt_test_random_below(seed, 12);
		plant(planted, rt_test_random_below(seed, RT_PART_UNKNOWN), at, length);
	}
	for (uint64_t at = 0; at < STEPS; at += rt_test_random_below(seed, 60))
		plant(planted, RT_PART_STALL, at, rt_test_random_below(seed, 8));
	for (int i = 0; i < 200; i++) {
		const enum rt_part part = RT_PART_LOCK + rt_test_random_below(seed, 4);
		const uint64_t start = rt_test_random_below(seed, STEPS);
		plant(planted, part, start, rt_test_random_below(seed, 100));
	}
}

static struct rt_wait_line flatten(struct rt_wait_layers *layers)
{
	struct rt_wait_line line;
	RT_MUST(rt_wait_line_close(&layers->kernel, layers->otherwise));
	RT_MUST(rt_wait_layers_flatten(layers, &line));
	rt_wait_layers_free(layers);
	return line;
}

static void expect_time(const struct rt_wait_line *line, const struct planted *planted,
			struct rt_wait_cursor *earlier, uint64_t from, uint64_t until)
{
	const uint64_t scale = planted->scale;
	struct rt_part_ticks truth = {0}, walked = {0};
	for (uint64_t at = from; at < until; at++)
		truth.of[planted->parts[at]] += scale;
	const struct rt_part_ticks sum = rt_wait_line_sum(line, from * scale, until * scale);
	cr_assert_arr_eq(sum.of, truth.of, sizeof(truth));
	cr_assert_eq(rt_wait_cursor_pass(earlier, RT_PART_PREEMPTED, from * scale, until * scale),
		     truth.of[RT_PART_PREEMPTED]);
	enum rt_part before = RT_PART_COUNT;
	RT_EACH_WAIT_SPAN (cursor, line, from * scale, until * scale) {
		cr_assert(cursor.now.part != before);
		before = cursor.now.part;
		walked.of[before] += MIN(cursor.now.end_ticks, until * scale) -
				     MAX(cursor.now.start_ticks, from * scale);
	}
	cr_assert_arr_eq(walked.of, truth.of, sizeof(truth));
}

Test(wait_lines, any_time_has_the_parts_that_were_planted)
{
	for (uint64_t round = 0; round < SEEDS; round++) {
		struct rt_test_random seed = {round};
		struct planted planted = {.layers.otherwise = RT_PART_UNKNOWN,
					  .scale = 1ULL << round};
		plant_all(&planted, &seed);
		struct rt_wait_line line = flatten(&planted.layers);
		struct rt_wait_cursor at_once = rt_wait_line_at(&line, 0), in_steps = at_once;
		expect_time(&line, &planted, &at_once, 0, STEPS);
		for (uint64_t from = 0, length; from < STEPS;
		     from += length + rt_test_random_below(&seed, 20)) {
			length = rt_test_random_below(&seed, 2 << rt_test_random_below(&seed, 9));
			expect_time(&line, &planted, &in_steps, from, MIN(from + length, STEPS));
		}
		cr_assert_eq(rt_wait_line_at(&line, UINT64_MAX).now.end_ticks, RT_LAST_TICK);
		rt_wait_line_free(&line);
	}
}

Test(wait_lines, a_switch_and_a_stall_take_under_eight_bytes_each)
{
	const uint64_t turns = 100000, ticks = 30000;
	struct rt_wait_layers layers = {.otherwise = RT_PART_ON_CPU};
	for (uint64_t at = 0; at < turns * 4 * ticks; at += 4 * ticks) {
		const struct rt_wait_span wait = {at, at + ticks, RT_PART_BLOCKED};
		const struct rt_wait_span stall = {at + (2 * ticks), at + (3 * ticks),
						   RT_PART_STALL};
		RT_MUST(rt_wait_layers_add(&layers, wait) ?: rt_wait_layers_add(&layers, stall));
	}
	cr_expect_eq(layers.covers.count, 0);
	struct rt_wait_line line = flatten(&layers);
	cr_expect_lt(line.spans.count + (line.marks.count * sizeof(*line.marks.items)),
		     turns * 2 * 8);
	cr_expect_eq(rt_wait_line_sum(&line, 0, UINT64_MAX).of[RT_PART_STALL], turns * ticks);
	rt_wait_line_free(&line);
}
