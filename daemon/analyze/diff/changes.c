#include "analyze/diff/changes.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/diff/noise.h"
#include "base/order.h"

static void add_row(struct rt_run_figures *sum, const struct rt_profile_row *row)
{
	if (sum->function == RT_NONE || row->samples > sum->samples) {
		sum->function = row->subject;
		sum->samples = row->samples;
		if (row->samples) {
			sum->p10_ns = (double)rt_histogram_percentile(&row->histogram, 10).ns;
			sum->p50_ns = (double)row->measures[RT_MEASURE_P50].ns;
			sum->max_ns = (double)row->measures[RT_MEASURE_MAX].ns;
		}
	}
	sum->calls += row->calls;
	sum->untimed_calls += row->untimed_calls;
	sum->is_muted |= row->is_muted;
	sum->self_ns += (double)row->measures[RT_MEASURE_SELF].ns;
	sum->total_ns += (double)row->measures[RT_MEASURE_TOTAL].ns;
	sum->error_ns += row->measures[RT_MEASURE_TOTAL].error_ns;
	const uint64_t *parts = row->splits[RT_MEASURE_TOTAL].ns;
	sum->jit_ns += (double)parts[RT_PART_JIT];
	sum->waited_ns +=
		(double)(parts[RT_PART_BLOCKED] + parts[RT_PART_LOCK] + parts[RT_PART_GC]);
}

static struct rt_error *add_match(struct rt_changes *changes, const struct rt_match *match)
{
	struct rt_change change = {0};
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		change.runs[side].function = RT_NONE;
		for (size_t i = 0; i < match->counts[side]; i++)
			add_row(&change.runs[side], match->rows[side][i]);
		changes->totals[side].calls += change.runs[side].calls;
		changes->totals[side].ns += change.runs[side].self_ns;
	}
	uint64_t outliers = rt_outlier_count(&change);
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		for (size_t i = 0; i < match->counts[side]; i++)
			change.runs[side].outlier_ns +=
				rt_outlier_ns(match->rows[side][i], outliers);
	}
	return RT_VECTOR_PUSH(&changes->functions, change);
}

static double call_cost_ns(const struct rt_trace *trace)
{
	double cost = 0;
	RT_VECTOR_EACH (process, &trace->processes)
		cost = fmax(cost, -rt_correct(process, 0, 2, process->is_fast ? 2 : 0)[RT_NS]);
	return cost;
}

/* Whatever the filter leaves out, a thread may have waited for it. */
static void sum_waits(const struct rt_trace *trace, struct rt_run_totals *totals)
{
	totals->has_one_thread = trace->threads.count == 1;
	totals->mean_queued_ns = (double)trace->mean_queued_ns;
	for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
		const struct rt_split split =
			rt_split_raw(trace, (struct rt_period){thread, 0, trace->duration_ns});
		if (!totals->has_one_thread)
			totals->preempted_ns += (double)split.ns[RT_PART_PREEMPTED];
		totals->blocked_ns += (double)split.ns[RT_PART_BLOCKED];
	}
	RT_VECTOR_EACH (line, &trace->waits->lines) {
		RT_EACH_WAIT_SPAN (cursor, line, 0, RT_LAST_TICK)
			totals->wakeups += cursor.now.part == RT_PART_BLOCKED;
	}
}

static double self_change(const struct rt_change *change)
{
	if (change->runs[RT_OLD].untimed_calls || change->runs[RT_NEW].untimed_calls)
		return 0;
	return fabs(change->runs[RT_NEW].self_ns - change->runs[RT_OLD].self_ns);
}

static int compare_changes(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_change *a = left, *b = right;
	return RT_COMPARE(rt_is_regression(b), rt_is_regression(a))
		       ?: RT_COMPARE(self_change(b), self_change(a))
		       ?: RT_COMPARE(a->runs[RT_NEW].function, b->runs[RT_NEW].function)
		       ?: RT_COMPARE(a->runs[RT_OLD].function, b->runs[RT_OLD].function);
}

struct profiles {
	rt_profile of[RT_SIDE_COUNT];
};

static void profiles_free(struct profiles *profiles)
{
	rt_profile_free(&profiles->of[RT_OLD]);
	rt_profile_free(&profiles->of[RT_NEW]);
}

/* From one run alone, it would make that one look faster. */
static struct rt_error *omit_preempted(struct rt_selection *const selections[RT_SIDE_COUNT],
				       struct rt_changes *changes)
{
	changes->omits_preempted = true;
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		RT_TRY(rt_selection_load_waits(selections[side]));
		const struct rt_waits *waits = selections[side]->trace->waits;
		changes->omits_preempted &= waits && waits->has_switches;
	}
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++)
		selections[side]->omits_preempted = changes->omits_preempted;
	return NULL;
}

struct rt_error *rt_changes_find(struct rt_selection *const selections[RT_SIDE_COUNT],
				 double threshold, struct rt_changes *changes)
{
	RT_CLEANUP(profiles_free) struct profiles profiles = {0};
	struct rt_trace *traces[RT_SIDE_COUNT];
	RT_TRY(omit_preempted(selections, changes));
	for (enum rt_side side = RT_OLD; side < RT_SIDE_COUNT; side++) {
		RT_TRY(rt_profile_build(selections[side], RT_BY_FUNCTION, &profiles.of[side]));
		traces[side] = selections[side]->trace;
		changes->totals[side].call_cost_ns = call_cost_ns(traces[side]);
		if (changes->omits_preempted)
			sum_waits(traces[side], &changes->totals[side]);
	}
	RT_CLEANUP(rt_matching_free) struct rt_matching matching = {0};
	RT_TRY(rt_match_functions(traces, profiles.of, &matching));
	RT_VECTOR_EACH (match, &matching.matches)
		RT_TRY(add_match(changes, match));

	RT_TRY(rt_judge_changes(changes, threshold));
	RT_VECTOR_SORT(&changes->functions, compare_changes, NULL);
	RT_VECTOR_EACH (change, &changes->functions)
		changes->regressions += rt_is_regression(change);
	return NULL;
}

void rt_changes_free(struct rt_changes *changes)
{
	rt_vector_free(&changes->functions);
}
