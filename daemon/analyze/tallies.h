/*
 * Counts, times and histograms of numbered subjects, and the visitor that adds calls to them. The
 * readers run it over stored blocks, and the collector over those of a summary.
 */
#pragma once

#include <sys/param.h>

#include "analyze/histogram.h"
#include "analyze/walker.h"

/* The sums of one subject. Tally 0 takes the time that is no subject's. */
struct rt_tally {
	rt_time self, total;
	/* Of real calls, and of inlined ones. */
	uint64_t calls[2];
	uint64_t thrown, untimed;
	double min, max;
	/* How many of its frames are on the stack. */
	uint32_t open;
	bool seen_without_call;
};

extern const struct rt_tally rt_empty_tally;

typedef RT_VECTOR(struct rt_tally) rt_tally_list;

/* Zeroed, it has no subjects. */
struct rt_tallies {
	rt_tally_list sums;
	/* In step with `sums`. */
	RT_VECTOR(struct rt_histogram) histograms;
	/* Guards both while talliers run. */
	pthread_mutex_t lock;
};

static inline bool rt_tally_was_seen(const struct rt_tally *tally)
{
	return tally->calls[0] || tally->calls[1] || tally->seen_without_call;
}

void rt_tally_add(struct rt_tally *sum, const struct rt_tally *more);

/* Adds empty subjects until there are `count`. */
RT_MUST_CHECK struct rt_error *rt_tallies_grow(struct rt_tallies *tallies, size_t count);

/* Adds `from` to `into`, and leaves it with no subjects. */
RT_MUST_CHECK struct rt_error *rt_tallies_move(struct rt_tallies *into, struct rt_tallies *from);

void rt_tallies_free(struct rt_tallies *tallies);

struct rt_bucket_count {
	/* A subject, above the bucket's bits. */
	uint64_t key;
	uint64_t count;
};

enum {
	RT_SPILL_BATCH = 512,
	/* Samples are counted in batches, so that their cache misses overlap. */
	RT_SAMPLE_BATCH = 256,
};

/*
 * One thread's share of the work. It counts samples in a cache of bounded size, and shares only
 * what that pushes out. Zero it, and call rt_tallier_prepare().
 */
struct rt_tallier {
	struct rt_tallies *into;
	rt_tally_list own;
	struct rt_bucket_count *cache;
	uint32_t cache_mask, spilled_count, sample_count;
	uint32_t sampled[RT_SAMPLE_BATCH];
	rt_time lengths[RT_SAMPLE_BATCH];
	struct rt_bucket_count spilled[RT_SPILL_BATCH];
};

/* Makes room for `count` subjects. Other talliers of `into` may be running. */
RT_MUST_CHECK struct rt_error *rt_tallier_prepare(struct rt_tallier *tallier,
						  struct rt_tallies *into, size_t count);

/* Between blocks: hands over all that it has counted. Other talliers may be running. */
RT_MUST_CHECK struct rt_error *rt_tallier_flush(struct rt_tallier *tallier);

void rt_tallier_free(struct rt_tallier *tallier);

/* The slow half of rt_tally_sample(). */
RT_MUST_CHECK struct rt_error *rt_tallier_count_samples(struct rt_tallier *tallier);

/* `caller` is the subject of the frame before. */
RT_INLINE void rt_tally_enter(struct rt_tallier *tallier, uint32_t caller, uint32_t subject,
			      const struct rt_frame *frame, const struct rt_instant *now,
			      enum rt_arrival arrival)
{
	struct rt_tally *tally = &tallier->own.items[subject];
	tallier->own.items[caller].self += now->elapsed;
	if (arrival == RT_ARRIVAL_CALLED) {
		tally->calls[rt_callee_inlined(frame->callee)]++;
	} else {
		tally->seen_without_call = true;
		/* Leaving adds the whole call, but only what follows belongs to this block. */
		if (!tally->open)
			tally->total -= now->time - frame->start;
	}
	tally->open++;
}

RT_INLINE void rt_tally_leave(struct rt_tally *tally, const struct rt_frame *frame,
			      const struct rt_instant *now)
{
	tally->self += now->elapsed;
	if (--tally->open == 0)
		tally->total += now->time - frame->start;
}

/* These two take functions for subjects, and leave the frames' tags to another visitor. */
RT_INLINE struct rt_error *rt_tally_enter_function(void *tallier, struct rt_frame *frame,
						   const struct rt_instant *now,
						   enum rt_arrival arrival)
{
	rt_tally_enter(tallier, rt_callee_function(frame[-1].callee),
		       rt_callee_function(frame->callee), frame, now, arrival);
	return NULL;
}

/* The part of leaving that the call's path does not imply: how it ended, and its length. */
RT_INLINE struct rt_error *rt_tally_sample(struct rt_tallier *tallier, const struct rt_frame *frame,
					   const struct rt_instant *now, enum rt_end end)
{
	uint32_t function = rt_callee_function(frame->callee);
	if (RT_UNLIKELY(end == RT_END_THROWN))
		tallier->own.items[function].thrown++;
	if (frame->untimed ||
	    RT_UNLIKELY(!rt_end_was_seen(end) || frame->origin == RT_FRAME_INHERITED))
		return NULL;
	uint32_t at = tallier->sample_count++;
	tallier->sampled[at] = function;
	tallier->lengths[at] = now->time - frame->start;
	return RT_UNLIKELY(at + 1 == RT_SAMPLE_BATCH) ? rt_tallier_count_samples(tallier) : NULL;
}

RT_INLINE struct rt_error *rt_tally_leave_function(void *context, const struct rt_frame *frame,
						   const struct rt_instant *now, enum rt_end end)
{
	struct rt_tallier *tallier = context;
	struct rt_tally *tally = &tallier->own.items[rt_callee_function(frame->callee)];
	rt_tally_leave(tally, frame, now);
	if (frame->untimed)
		tally->untimed += rt_ends_call(end);
	return rt_tally_sample(tallier, frame, now, end);
}
