/* Splits, on random traces whose every tick is known. */
#include <sys/param.h>

#include "analyze/profile.h"
#include "support/command.h"
#include "support/random.h"
#include "trace/spans.h"
#include "trace/write/packed_column.h"
#include "unit/trace/script.h"

enum {
	FUNCTIONS = 4,
	TICKS = 4000,
	TID = 101,
	SEEDS = 200,
};

struct truth {
	uint8_t parts[TICKS];
	/* At each tick: the innermost function, and a bit for each that is open. */
	uint8_t tops[TICKS], open[TICKS];
};

static void add_span(struct rt_span_column *column, enum rt_span_kind kind, uint64_t start,
		     uint64_t end)
{
	const uint16_t induced_gen_2 = 2 | 1 << RT_REASON_SHIFT;
	RT_MUST(rt_span_column_add(column, &(struct rt_stored_span){RT_SCRIPT_START + start,
								    RT_SCRIPT_START + end, TID,
								    kind, induced_gen_2}));
}

static void write_waits(struct rt_script *script, struct rt_span_column *column)
{
	Rt__WaitSources sources = RT__WAIT_SOURCES__INIT;
	sources.has_switches = sources.has_pauses = true;
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_WAIT_SOURCES, &sources.base);
	Rt__Waits waits = RT__WAITS__INIT;
	waits.start_ticks = column->start_ticks;
	waits.end_ticks = column->end_ticks;
	RT_MUST(rt_column_compress(&column->bytes, &waits.spans));
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_WAITS, &waits.base);
	free(waits.spans.data);
	rt_vector_free(&column->bytes);
}

static void plant_waits(struct rt_script *script, struct rt_test_random *seed, struct truth *truth)
{
	struct rt_span_column column = {0};
	for (uint64_t at = 0, end; at < TICKS; at = end) {
		end = at + 1 + rt_test_random_below(seed, 60);
		unsigned part = rt_test_random_below(seed, RT_PART_UNKNOWN + 1);
		memset(truth->parts + at, (int)part, MIN(end, TICKS) - at);
		if (part != RT_PART_UNKNOWN)
			add_span(&column, part, at, end);
	}
	for (int i = 0; i < 12; i++) {
		uint64_t start = rt_test_random_below(seed, TICKS),
			 end = start + rt_test_random_below(seed, 300);
		add_span(&column, i % 2 ? RT_SPAN_JIT : RT_SPAN_LOCK, start, end);
		for (uint64_t at = start; at < MIN(end, TICKS); at++)
			truth->parts[at] =
				MAX(truth->parts[at], i % 2 ? RT_PART_JIT : RT_PART_LOCK);
	}
	write_waits(script, &column);
}

static void plant_calls(struct rt_script *script, struct rt_test_random *seed, struct truth *truth)
{
	uint8_t stack[TICKS + 1] = {0}, open[TICKS + 1] = {0};
	size_t depth = 0;
	for (uint64_t at = 0, delta; at + (delta = rt_test_random_below(seed, 40)) < TICKS;
	     at += delta) {
		memset(truth->tops + at, stack[depth], delta);
		memset(truth->open + at, open[depth], delta);
		if (depth && rt_test_random_below(seed, 2)) {
			rt_script_leave(script, delta);
			depth--;
			continue;
		}
		stack[++depth] = 1 + rt_test_random_below(seed, FUNCTIONS);
		open[depth] = open[depth - 1] | 1 << stack[depth];
		rt_script_enter(script, delta, stack[depth]);
	}
}

static void expect_row(const struct rt_trace *trace, const struct rt_profile_row *row,
		       const struct truth *truth, struct rt_tick_range range)
{
	int function = trace->functions.items[row->subject].name[1] - '0';
	uint64_t ns[RT_MEASURE_MIN][RT_PART_STALL] = {0};
	for (uint64_t at = range.from - RT_SCRIPT_START; at < range.until - RT_SCRIPT_START; at++) {
		ns[RT_MEASURE_SELF][truth->parts[at]] += truth->tops[at] == function;
		ns[RT_MEASURE_TOTAL][truth->parts[at]] += truth->open[at] >> function & 1;
	}
	for (int measure = 0; measure < RT_MEASURE_MIN; measure++)
		cr_assert_arr_eq(row->splits[measure].ns, ns[measure], sizeof(ns[measure]));
}

Test(waits, every_tick_goes_to_its_part_whatever_the_blocks_and_the_range)
{
	for (uint64_t round = 1; round <= SEEDS; round++) {
		struct rt_test_random seed = {round};
		struct truth truth = {0};
		RT_SCRIPT script = {.function_count = FUNCTIONS, .block_ops = round % 40};
		rt_script_begin(&script);
		plant_calls(&script, &seed, &truth);
		plant_waits(&script, &seed, &truth);
		RT_TRACE *trace = rt_must_open(rt_script_finish(&script));
		const struct rt_tick_range range = {RT_SCRIPT_START + (round % 2 * round * 7),
						    RT_SCRIPT_START + TICKS - (round % 3 * round)};
		const struct rt_filter filter = {
			.from_ns =
				round % 2 ? rt_trace_time(trace, trace->processes.items, range.from)
					  : 0,
			.until_ns = round % 3 ? rt_trace_time(trace, trace->processes.items,
							      range.until)
					      : 0};
		RT_CLEANUP(rt_selection_free) struct rt_selection selection = {0};
		RT_CLEANUP(rt_profile_free) rt_profile profile = {0};
		RT_MUST(rt_select(trace, &filter, &selection));
		RT_MUST(rt_selection_load_waits(&selection));
		RT_MUST(rt_profile_build(&selection, RT_BY_FUNCTION, &profile));
		cr_assert_eq(profile.count, FUNCTIONS);
		RT_VECTOR_EACH (row, &profile)
			expect_row(trace, row, &truth, range);
	}
}

/* One call of 10 ms, in which the thread's `kind` of wait takes `ticks`. */
static const char *one_call(uint32_t segment, enum rt_span_kind kind, uint64_t ticks)
{
	RT_SCRIPT script = {.names = RT_ARGV("handle"), .segment = segment, .block_ops = 1};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	rt_script_leave(&script, 10000000 + ticks);
	struct rt_span_column column = {0};
	add_span(&column, RT_SPAN_RUNNING, 0, 10000000);
	add_span(&column, kind, 10000000, 10000000 + ticks);
	write_waits(&script, &column);
	return rt_script_finish(&script);
}

Test(waits, slow_names_the_collection_in_its_first_lines)
{
	RT_EXPECT_CONTAINS(
		rt_test_output(RT_ARGV(RT_RINGTRACE, "slow",
				       one_call(0, RT_SPAN_COLLECTION, 40000000), "handle")),
		"\nThe call was stopped by a gen 2 collection (induced) for 40.0 ms, and "
		"on a CPU for 10.0 ms.\n\n");
}

Test(waits, diff_fails_for_blocking_and_not_for_preemption)
{
	const char *calm = one_call(0, RT_SPAN_PREEMPTED, 0);
	const char *crowded = one_call(1, RT_SPAN_PREEMPTED, 90000000);
	const char *blocked = one_call(2, RT_SPAN_BLOCKED, 90000000);
	cr_expect_eq(rt_test_run(RT_ARGV(RT_RINGTRACE, "diff", "--fail-on", "10%", calm, crowded))
			     .status,
		     0);
	cr_expect_eq(rt_test_run(RT_ARGV(RT_RINGTRACE, "diff", "--fail-on", "10%", calm, blocked))
			     .status,
		     1);
}

/* One call that runs, and then waits in `sleeps` pieces. Another thread may be preempted. */
struct job {
	uint64_t cpu_ms, sleep_ms, sleeps, other_preempted_ms;
	/* Further calls of the same kind. */
	uint64_t repeats;
	/* The first call sleeps this much longer. */
	uint64_t late_ms;
};

static const char *write_job(struct job job)
{
	const uint64_t ms = 1000000;
	static uint32_t segment;
	RT_SCRIPT script = {.names = RT_ARGV("handle", "other"), .segment = segment++};
	rt_script_begin(&script);
	struct rt_span_column column = {0};
	for (uint64_t call = 0, at = 0; call <= job.repeats; call++) {
		const uint64_t sleep_ms = job.sleep_ms + (call ? 0 : job.late_ms);
		rt_script_enter(&script, 0, 1);
		rt_script_leave(&script, (job.cpu_ms + sleep_ms) * ms);
		add_span(&column, RT_SPAN_RUNNING, at, at + (job.cpu_ms * ms));
		at += job.cpu_ms * ms;
		for (uint64_t i = 0; i < job.sleeps; i++) {
			uint64_t start = at;
			at += sleep_ms * ms / job.sleeps;
			add_span(&column, RT_SPAN_BLOCKED, start, at - 10);
			add_span(&column, RT_SPAN_RUNNING, at - 10, at);
		}
	}
	if (job.other_preempted_ms) {
		uint64_t ticks = job.other_preempted_ms * ms;
		rt_script_next_thread(&script);
		rt_script_call(&script, 2, ticks);
		RT_MUST(rt_span_column_add(
			&column, &(struct rt_stored_span){RT_SCRIPT_START, RT_SCRIPT_START + ticks,
							  TID + 1, RT_SPAN_PREEMPTED, 0}));
	}
	write_waits(&script, &column);
	return rt_script_finish(&script);
}

static bool fails_diff(struct job old, struct job new)
{
	struct rt_test_result result = rt_test_run(
		RT_ARGV(RT_RINGTRACE, "diff", "--fail-on=10%", write_job(old), write_job(new)));
	RT_EXPECT_CONTAINS(result.status ? result.err : result.out,
			   result.status ? "handle took" : "No function grew");
	return result.status;
}

Test(waits, diff_fails_for_a_modest_regression_in_one_call)
{
	cr_expect(fails_diff((struct job){.cpu_ms = 3}, (struct job){.cpu_ms = 6}));
	cr_expect(fails_diff((struct job){.cpu_ms = 20}, (struct job){.cpu_ms = 30}));
	cr_expect(fails_diff((struct job){1, .sleep_ms = 200, 1},
			     (struct job){1, .sleep_ms = 300, 1}));
	cr_expect_not(fails_diff((struct job){.cpu_ms = 20}, (struct job){.cpu_ms = 28}));
}

Test(waits, diff_fails_when_each_of_a_few_calls_is_longer)
{
	const struct job old = {1, 100, 1, .repeats = 2};
	cr_expect(fails_diff(old, (struct job){1, 135, 1, .repeats = 2}));
	cr_expect_not(fails_diff(old, (struct job){1, 120, 1, .repeats = 2}));
}

Test(waits, diff_fails_when_a_few_sleeps_grow_by_half)
{
	for (uint64_t repeats = 0; repeats < 5; repeats++) {
		const uint64_t least_ms = repeats < 2 ? 30 : 10;
		for (uint64_t ms = least_ms; ms <= 100; ms += 70)
			cr_expect(fails_diff((struct job){0, ms, 1, .repeats = repeats},
					     (struct job){0, ms * 3 / 2, 1, .repeats = repeats}),
				  "%lu calls of %lu ms", repeats + 1, ms);
	}
	cr_expect_not(fails_diff((struct job){0, 20, 1, .repeats = 2},
				 (struct job){0, 20, 1, .repeats = 2, .late_ms = 30}));
	/* A late wakeup, and wakeups that each waited for the scheduler's tick. */
	cr_expect_not(
		fails_diff((struct job){0, 10, .sleeps = 1}, (struct job){0, 20, .sleeps = 1}));
	cr_expect_not(fails_diff((struct job){0, 4, 1, .repeats = 2},
				 (struct job){0, 7, 1, .repeats = 2}));
}

static const char *compiled_call(uint32_t segment, uint64_t jit_ticks)
{
	const uint64_t preempted_ticks = 100000000, end = preempted_ticks + jit_ticks;
	RT_SCRIPT script = {.names = RT_ARGV("handle"), .segment = segment};
	rt_script_begin(&script);
	rt_script_enter(&script, 0, 1);
	rt_script_leave(&script, end);
	struct rt_span_column column = {0};
	add_span(&column, RT_SPAN_PREEMPTED, 0, end);
	add_span(&column, RT_SPAN_JIT, preempted_ticks, end);
	write_waits(&script, &column);
	return rt_script_finish(&script);
}

Test(waits, diff_passes_a_crowded_call_that_only_waited_longer_for_the_jit)
{
	struct rt_test_result result =
		rt_test_run(RT_ARGV(RT_RINGTRACE, "diff", "--fail-on=10%",
				    compiled_call(0, 5000000), compiled_call(1, 40000000)));
	cr_expect_eq(result.status, 0, "%s", result.err);
}

Test(waits, diff_passes_a_wait_that_a_busy_machine_made_longer)
{
	/* Each wakeup came late. */
	cr_expect_not(fails_diff((struct job){1, .sleep_ms = 30, 200},
				 (struct job){1, .sleep_ms = 70, 200}));
	cr_expect(
		fails_diff((struct job){1, .sleep_ms = 30, 1}, (struct job){1, .sleep_ms = 70, 1}));
	/* The thread that it waited for was held up. */
	cr_expect_not(fails_diff((struct job){1, 40, 1, .other_preempted_ms = 20},
				 (struct job){1, 120, 1, .other_preempted_ms = 100}));
	cr_expect(fails_diff((struct job){1, 40, 1, .other_preempted_ms = 20},
			     (struct job){1, 120, 1, .other_preempted_ms = 20}));
}
