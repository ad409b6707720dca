#include "analyze/profile.h"

#include <math.h>
#include <sys/param.h>

#include "analyze/sieve.h"

enum {
	CACHE_SLOTS = 1 << 16,
	/* Odd, and far from a power of two, so that busy functions get different slots. */
	CACHE_STRIDE = 40503,
	SPILL_BATCH = 1 << 12,
};

/* The sums of one subject. Tally 0 takes the time that is no subject's. */
struct tally {
	rt_time self, total;
	/* Of real calls, and of inlined ones. */
	uint64_t calls[2];
	uint64_t thrown;
	double min, max;
	/* How many of its frames are on the stack. */
	uint32_t open;
	bool seen_without_call, is_muted;
};

struct bucket_count {
	/* A tally's number, above the bucket's bits. */
	uint64_t key;
	uint64_t count;
};

struct totals {
	const struct rt_trace *trace;
	enum rt_grouping grouping;
	size_t count;
	struct tally *tallies;
	/* Guards the histograms. */
	pthread_mutex_t lock;
	struct rt_histogram *histograms;
};

/* A worker counts samples in a cache of fixed size, and shares only what that pushes out. */
struct part {
	struct totals *totals;
	struct tally *tallies;
	/* The block's tally, if rows are threads or processes. */
	uint32_t block_tally;
	size_t spilled_count;
	struct bucket_count spilled[SPILL_BATCH];
	struct bucket_count cache[CACHE_SLOTS];
};

static struct tally *new_tallies(size_t count)
{
	struct tally *tallies = reallocarray(NULL, count, sizeof(*tallies));
	for (size_t i = 0; tallies && i < count; i++)
		tallies[i] = (struct tally){.min = INFINITY, .max = -INFINITY};
	return tallies;
}

static struct rt_error *share_counts(struct totals *totals, const struct bucket_count *counts,
				     size_t count)
{
	RT_LOCK(&totals->lock);
	for (const struct bucket_count *each = counts; each < counts + count; each++) {
		if (each->count)
			RT_TRY(rt_histogram_add(&totals->histograms[each->key >> RT_BUCKET_BITS],
						each->key % (1 << RT_BUCKET_BITS), each->count));
	}
	return NULL;
}

__attribute__((noinline)) static struct rt_error *take_slot(struct part *part,
							    struct bucket_count *slot, uint64_t key)
{
	part->spilled[part->spilled_count++] = *slot;
	*slot = (struct bucket_count){key, 1};
	if (part->spilled_count < SPILL_BATCH)
		return NULL;
	part->spilled_count = 0;
	return share_counts(part->totals, part->spilled, SPILL_BATCH);
}

RT_INLINE struct rt_error *enter_tally(struct part *part, struct rt_frame *frame,
				       const struct rt_instant *now, enum rt_arrival arrival)
{
	struct tally *tally = &part->tallies[frame->tag];
	part->tallies[frame[-1].tag].self += now->elapsed;
	if (arrival == RT_ARRIVAL_CALLED) {
		tally->calls[rt_callee_inlined(frame->callee)]++;
	} else {
		tally->seen_without_call = true;
		/* Leaving adds the whole call, but only what follows belongs to this block. */
		if (!tally->open)
			tally->total -= now->time - frame->start;
	}
	tally->open++;
	return NULL;
}

RT_INLINE struct rt_error *leave_tally(void *context, const struct rt_frame *frame,
				       const struct rt_instant *now, enum rt_end end)
{
	(void)end;
	struct tally *tally = &((struct part *)context)->tallies[frame->tag];
	tally->self += now->elapsed;
	if (--tally->open == 0)
		tally->total += now->time - frame->start;
	return NULL;
}

RT_INLINE struct rt_error *enter_function(void *context, struct rt_frame *frame,
					  const struct rt_instant *now, enum rt_arrival arrival)
{
	uint32_t function = rt_callee_function(frame->callee);
	frame->tag = function;
	return enter_tally(context, frame, now, arrival);
}

RT_INLINE struct rt_error *leave_function(void *context, const struct rt_frame *frame,
					  const struct rt_instant *now, enum rt_end end)
{
	struct part *part = context;
	uint32_t function = frame->tag;
	struct tally *tally = &part->tallies[function];
	rt_time length = now->time - frame->start;
	RT_TRY(leave_tally(part, frame, now, end));
	if (RT_UNLIKELY(end == RT_END_THROWN))
		tally->thrown++;
	if (RT_UNLIKELY((end != RT_END_RETURNED && end != RT_END_UNWOUND && end != RT_END_THROWN) ||
			frame->origin == RT_FRAME_INHERITED))
		return NULL;

	tally->min = MIN(tally->min, length[RT_NS]);
	tally->max = MAX(tally->max, length[RT_NS]);
	uint32_t bucket = rt_bucket_of(length);
	uint64_t key = (uint64_t)function << RT_BUCKET_BITS | bucket;
	struct bucket_count *slot = &part->cache[(function * CACHE_STRIDE + bucket) % CACHE_SLOTS];
	if (RT_UNLIKELY(slot->key != key))
		return take_slot(part, slot, key);
	slot->count++;
	return NULL;
}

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
	return enter_tally(part, frame, now, arrival);
}

static struct rt_error *walk_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor by_function = {enter_function, leave_function};
	static const struct rt_visitor by_group = {enter_group, leave_tally};
	struct totals *totals = answer;
	struct part *part = own;
	if (!part->tallies) {
		part->totals = totals;
		part->tallies = new_tallies(totals->count);
		if (!part->tallies)
			return rt_error_no_memory();
	}
	if (totals->grouping == RT_BY_FUNCTION)
		return rt_visit(walker, &by_function, part);
	uint32_t thread = walker->piece->block->thread;
	uint32_t process = totals->trace->threads.items[thread].process;
	part->block_tally = 1 + (totals->grouping == RT_BY_THREAD ? thread : process);
	return rt_visit(walker, &by_group, part);
}

static struct rt_error *merge_part(void *answer, void *own)
{
	struct totals *totals = answer;
	const struct part *part = own;
	if (!part->tallies)
		return NULL;
	for (size_t i = 0; i < totals->count; i++) {
		struct tally *sum = &totals->tallies[i];
		const struct tally *tally = &part->tallies[i];
		sum->self += tally->self;
		sum->total += tally->total;
		sum->calls[0] += tally->calls[0];
		sum->calls[1] += tally->calls[1];
		sum->thrown += tally->thrown;
		sum->min = fmin(sum->min, tally->min);
		sum->max = fmax(sum->max, tally->max);
		sum->seen_without_call |= tally->seen_without_call;
	}
	RT_TRY(share_counts(totals, part->spilled, part->spilled_count));
	return share_counts(totals, part->cache, CACHE_SLOTS);
}

static void free_part(void *own)
{
	free(((struct part *)own)->tallies);
}

static void totals_free(struct totals *totals)
{
	for (size_t i = 0; totals->histograms && i < totals->count; i++)
		rt_histogram_free(&totals->histograms[i]);
	free(totals->histograms);
	free(totals->tallies);
}

static struct rt_error *reset_totals(void *answer)
{
	struct totals *totals = answer;
	totals_free(totals);
	totals->tallies = new_tallies(totals->count);
	totals->histograms = calloc(totals->count, sizeof(*totals->histograms));
	return totals->tallies && totals->histograms ? NULL : rt_error_no_memory();
}

static void measure_samples(const struct tally *tally, const struct rt_histogram *histogram,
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
	const struct tally *tally = &totals->tallies[number];
	rt_time total = tally->total;
	total[RT_NS] = fmax(total[RT_NS], tally->self[RT_NS]);
	struct rt_profile_row row = {
		.subject = totals->grouping == RT_BY_FUNCTION ? number : number - 1,
		.calls = tally->calls[0] + tally->calls[1],
		.inlined_calls = tally->calls[1],
		.is_muted = tally->is_muted,
		.thrown_calls = tally->thrown,
		.samples = rt_histogram_samples(&totals->histograms[number]),
		.histogram = totals->histograms[number],
		.measures[RT_MEASURE_SELF] = rt_estimate_of(tally->self),
		.measures[RT_MEASURE_TOTAL] = rt_estimate_of(total),
	};
	if (row.samples)
		measure_samples(tally, &totals->histograms[number], row.measures);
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
			totals->tallies[firsts[totals->grouping] + count].is_muted = true;
		last_process = muted->process;
	}
}

struct rt_error *rt_profile_build(struct rt_selection *selection, enum rt_grouping grouping,
				  rt_profile *profile)
{
	static const struct rt_pass pass = {sizeof(struct part), reset_totals, walk_block,
					    merge_part, free_part};
	const struct rt_trace *trace = selection->trace;
	const size_t counts[] = {
		[RT_BY_FUNCTION] = trace->functions.count,
		[RT_BY_MODULE] = 1 + trace->modules.count,
		[RT_BY_THREAD] = 1 + trace->threads.count,
		[RT_BY_PROCESS] = 1 + trace->processes.count,
	};
	RT_CLEANUP(totals_free)
	struct totals totals = {trace, grouping, counts[grouping],
				.lock = PTHREAD_MUTEX_INITIALIZER};
	RT_TRY(rt_sifted_pass_run(selection, &pass, &totals));
	mark_muted(selection, &totals);
	for (uint32_t i = 1; i < totals.count; i++) {
		const struct tally *tally = &totals.tallies[i];
		if (!tally->calls[0] && !tally->calls[1] && !tally->seen_without_call)
			continue;
		RT_TRY(RT_VECTOR_PUSH(profile, row_of(&totals, i)));
		totals.histograms[i] = (struct rt_histogram){0};
	}
	return NULL;
}

void rt_profile_free(rt_profile *profile)
{
	RT_VECTOR_EACH (row, profile)
		rt_histogram_free(&row->histogram);
	rt_vector_free(profile);
}
