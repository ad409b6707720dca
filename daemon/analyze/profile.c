#include "analyze/profile.h"

#include <math.h>

#include "analyze/sieve.h"
#include "analyze/summary/summary_answers.h"
#include "analyze/wait_tallies.h"

struct totals {
	const struct rt_trace *trace;
	enum rt_grouping grouping;
	size_t count;
	struct rt_tallies tallies;
	/* For each tally. */
	bool *is_muted;
	struct rt_wait_tally *waits;
};

struct part {
	struct rt_tallier tallier;
	struct rt_wait_tallier waits;
	const struct totals *totals;
	/* The block's tally, if rows are threads or processes. */
	uint32_t block_tally;
};

RT_INLINE struct rt_error *enter_group(void *context, struct rt_frame *frame,
				       const struct rt_instant *now, enum rt_arrival arrival)
{
	struct part *part = context;
	uint32_t function = rt_callee_function(frame->callee);
	if (function == RT_UNKNOWN_CALLERS)
		frame->tag = 0;
	else if (part->totals->grouping == RT_BY_MODULE)
		frame->tag = 1 + part->totals->trace->functions.items[function].module;
	else
		frame->tag = part->block_tally;
	rt_tally_enter(&part->tallier, frame[-1].tag, frame->tag, frame, now, arrival);
	return NULL;
}

RT_INLINE struct rt_error *leave_group(void *context, const struct rt_frame *frame,
				       const struct rt_instant *now, enum rt_end end)
{
	struct rt_tally *tally = &((struct part *)context)->tallier.own.items[frame->tag];
	rt_tally_leave(tally, frame, now);
	if (frame->untimed)
		tally->untimed += frame[-1].tag != frame->tag && rt_ends_call(end);
	return NULL;
}

RT_INLINE struct rt_error *enter_waiting_function(void *context, struct rt_frame *frame,
						  const struct rt_instant *now,
						  enum rt_arrival arrival)
{
	struct part *part = context;
	RT_TRY(rt_waits_catch_up(&part->waits, frame - 1, now->ticks));
	return rt_tally_enter_function(&part->tallier, frame, now, arrival);
}

RT_INLINE struct rt_error *leave_waiting_function(void *context, const struct rt_frame *frame,
						  const struct rt_instant *now, enum rt_end end)
{
	struct part *part = context;
	RT_TRY(rt_waits_leave(&part->waits, frame, now->ticks,
			      &part->tallier.own.items[rt_callee_function(frame->callee)].open));
	return rt_tally_leave_function(&part->tallier, frame, now, end);
}

RT_INLINE struct rt_error *enter_waiting_group(void *context, struct rt_frame *frame,
					       const struct rt_instant *now,
					       enum rt_arrival arrival)
{
	RT_TRY(rt_waits_catch_up(&((struct part *)context)->waits, frame - 1, now->ticks));
	return enter_group(context, frame, now, arrival);
}

RT_INLINE struct rt_error *leave_waiting_group(void *context, const struct rt_frame *frame,
					       const struct rt_instant *now, enum rt_end end)
{
	struct part *part = context;
	RT_TRY(rt_waits_leave(&part->waits, frame, now->ticks,
			      &part->tallier.own.items[frame->tag].open));
	return leave_group(context, frame, now, end);
}

static struct rt_error *walk_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor by_function = {rt_tally_enter_function,
						      rt_tally_leave_function};
	static const struct rt_visitor by_group = {enter_group, leave_group};
	static const struct rt_visitor by_waiting_function = {enter_waiting_function,
							      leave_waiting_function};
	static const struct rt_visitor by_waiting_group = {enter_waiting_group,
							   leave_waiting_group};
	struct totals *totals = answer;
	struct part *part = own;
	part->totals = totals;
	RT_TRY(rt_tallier_prepare(&part->tallier, &totals->tallies, totals->count));
	bool has_waits;
	part->waits.goes_by_tags = totals->grouping != RT_BY_FUNCTION;
	RT_TRY(rt_wait_tallier_prepare(&part->waits, walker, totals->count, &has_waits));
	if (totals->grouping == RT_BY_FUNCTION)
		return has_waits ? rt_visit(walker, &by_waiting_function, part)
				 : rt_visit(walker, &by_function, &part->tallier);
	uint32_t thread = walker->piece->block->thread;
	uint32_t process = totals->trace->threads.items[thread].process;
	part->block_tally = 1 + (totals->grouping == RT_BY_THREAD ? thread : process);
	return has_waits ? rt_visit(walker, &by_waiting_group, part)
			 : rt_visit(walker, &by_group, part);
}

static struct rt_error *merge_part(void *answer, void *own)
{
	struct totals *totals = answer;
	rt_wait_tallier_flush(&((struct part *)own)->waits, totals->waits, totals->count);
	return rt_tallier_flush(&((struct part *)own)->tallier);
}

static void free_part(void *own)
{
	rt_tallier_free(&((struct part *)own)->tallier);
	rt_wait_tallier_free(&((struct part *)own)->waits);
}

static void totals_free(struct totals *totals)
{
	rt_tallies_free(&totals->tallies);
	free(totals->is_muted);
	free(totals->waits);
}

static struct rt_error *reset_totals(void *answer)
{
	struct totals *totals = answer;
	rt_tallies_free(&totals->tallies);
	return rt_tallies_grow(&totals->tallies, totals->count);
}

static void measure_samples(const struct rt_tally *tally, const struct rt_histogram *histogram,
			    struct rt_estimate *measures)
{
	static const unsigned percents[] = {
		[RT_MEASURE_MIN] = 0,
		[RT_MEASURE_P50] = 50,
		[RT_MEASURE_P99] = 99,
		[RT_MEASURE_MAX] = 100,
	};
	uint64_t min = rt_estimate_of((rt_time){tally->min, 0}).ns;
	uint64_t max = rt_estimate_of((rt_time){tally->max, 0}).ns;
	for (int i = RT_MEASURE_MIN; i <= RT_MEASURE_MAX; i++) {
		measures[i] = rt_histogram_percentile(histogram, percents[i]);
		measures[i].ns = MIN(MAX(measures[i].ns, min), max);
	}
	measures[RT_MEASURE_MIN].ns = min;
	measures[RT_MEASURE_MAX].ns = max;
}

static struct rt_profile_row row_of(const struct totals *totals, uint32_t number)
{
	const struct rt_tally *tally = &totals->tallies.sums.items[number];
	const struct rt_histogram *histogram = &totals->tallies.histograms.items[number];
	rt_time total = tally->total;
	total[RT_NS] = fmax(total[RT_NS], tally->self[RT_NS]);
	struct rt_profile_row row = {
		.subject = totals->grouping == RT_BY_FUNCTION ? number : number - 1,
		.calls = tally->calls[0] + tally->calls[1],
		.inlined_calls = tally->calls[1],
		.is_muted = totals->is_muted[number],
		.thrown_calls = tally->thrown,
		.untimed_calls = tally->untimed,
		.samples = rt_histogram_samples(histogram),
		.histogram = *histogram,
		.measures[RT_MEASURE_SELF] = rt_estimate_of(tally->self),
		.measures[RT_MEASURE_TOTAL] = rt_estimate_of(total),
	};
	const struct rt_waits *waits = row.untimed_calls ? NULL : totals->trace->waits;
	if (waits) {
		row.splits[RT_MEASURE_SELF] = rt_split_settle(waits, totals->waits[number].self,
							      row.measures[RT_MEASURE_SELF].ns);
		row.splits[RT_MEASURE_TOTAL] = rt_split_settle(waits, totals->waits[number].total,
							       row.measures[RT_MEASURE_TOTAL].ns);
	}
	if (row.samples)
		measure_samples(tally, histogram, row.measures);
	return row;
}

static void mark_muted(const struct rt_selection *selection, struct totals *totals)
{
	const struct rt_trace *trace = selection->trace;
	uint32_t last_process = RT_NONE;
	RT_VECTOR_EACH (muted, &trace->muted) {
		if (!rt_selection_has_muted(selection, muted))
			continue;
		const struct rt_trace_process *process = &trace->processes.items[muted->process];
		const uint32_t firsts[] = {
			[RT_BY_FUNCTION] = muted->function,
			[RT_BY_MODULE] = 1 + trace->functions.items[muted->function].module,
			[RT_BY_THREAD] = 1 + process->first_thread,
			[RT_BY_PROCESS] = 1 + muted->process,
		};
		uint32_t count = 1;
		if (totals->grouping == RT_BY_THREAD)
			count = muted->process == last_process ? 0 : process->thread_count;
		while (count--)
			totals->is_muted[firsts[totals->grouping] + count] = true;
		last_process = muted->process;
	}
}

static struct rt_error *totals_begin(struct totals *totals, const struct rt_trace *trace,
				     enum rt_grouping grouping)
{
	const size_t counts[] = {
		[RT_BY_FUNCTION] = trace->functions.count,
		[RT_BY_MODULE] = 1 + trace->modules.count,
		[RT_BY_THREAD] = 1 + trace->threads.count,
		[RT_BY_PROCESS] = 1 + trace->processes.count,
	};
	*totals = (struct totals){trace, grouping, counts[grouping],
				  .is_muted = calloc(counts[grouping], sizeof(bool)),
				  .waits = calloc(counts[grouping], sizeof(struct rt_wait_tally))};
	return totals->is_muted && totals->waits ? NULL : rt_error_no_memory();
}

static struct rt_error *list_rows(const struct rt_selection *selection, struct totals *totals,
				  rt_profile *profile)
{
	mark_muted(selection, totals);
	for (uint32_t i = 1; i < totals->count; i++) {
		if (!rt_tally_was_seen(&totals->tallies.sums.items[i]))
			continue;
		RT_TRY(RT_VECTOR_PUSH(profile, row_of(totals, i)));
		totals->tallies.histograms.items[i] = (struct rt_histogram){0};
	}
	return NULL;
}

struct rt_error *rt_profile_build(struct rt_selection *selection, enum rt_grouping grouping,
				  rt_profile *profile)
{
	static const struct rt_pass pass = {sizeof(struct part), reset_totals, walk_block,
					    merge_part, .free_part = free_part};
	const struct rt_trace *trace = selection->trace;
	RT_CLEANUP(totals_free) struct totals totals = {0};
	RT_TRY(totals_begin(&totals, trace, grouping));
	if (trace->is_summary) {
		RT_TRY(reset_totals(&totals));
		RT_TRY(rt_summary_add_tallies(selection, grouping, &totals.tallies));
	} else {
		RT_TRY(rt_sifted_pass_run(selection, &pass, &totals));
	}
	return list_rows(selection, &totals, profile);
}

struct rt_error *rt_profile_of_tallies(const struct rt_selection *selection,
				       struct rt_tallies *tallies, rt_profile *profile)
{
	RT_CLEANUP(totals_free) struct totals totals = {0};
	RT_TRY(totals_begin(&totals, selection->trace, RT_BY_FUNCTION));
	RT_TRY(rt_tallies_move(&totals.tallies, tallies));
	return list_rows(selection, &totals, profile);
}

uint64_t rt_profile_sum_of_samples(const struct rt_profile_row *row)
{
	uint64_t sum = 0;
	for (uint32_t i = 0; i < row->histogram.count; i++) {
		const struct rt_histogram_bar bar = rt_histogram_bar(&row->histogram, i);
		sum += bar.calls * MIN(MAX(bar.length.ns, row->measures[RT_MEASURE_MIN].ns),
				       row->measures[RT_MEASURE_MAX].ns);
	}
	return sum;
}

void rt_profile_free(rt_profile *profile)
{
	RT_VECTOR_EACH (row, profile)
		rt_histogram_free(&row->histogram);
	rt_vector_free(profile);
}
