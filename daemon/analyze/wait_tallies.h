/*
 * Gives a thread's waits to the frames that were open, beside the visitor of tallies.h. An event
 * costs a comparison or two, and a wait a few steps however deep the stack is.
 */
#pragma once

#include "analyze/split.h"
#include "analyze/walker.h"

struct rt_wait_tally {
	uint64_t self[RT_PART_STALL], total[RT_PART_STALL];
};

/* Waits that a frame has held, which go to its total and then to its caller when it is left. */
struct rt_owed_waits {
	const struct rt_frame *frame;
	uint64_t ns[RT_PART_STALL];
};

/* One thread's share of the work. Zero it. */
struct rt_wait_tallier {
	/* Up to here there is nothing to give. */
	uint64_t calm_ticks;
	/* The frame of the last of `owed`, or NULL. */
	const struct rt_frame *owing;
	RT_VECTOR(struct rt_owed_waits) owed;
	/* At the span that holds `calm_ticks`. */
	struct rt_wait_cursor cursor;
	uint64_t end_ticks;
	double ns_per_tick;
	/* A time that leaves it out has no such part. */
	bool omits_preempted;
	/* Else a frame's subject is its function. */
	bool goes_by_tags;
	/* For each subject. NULL until a block has waits. */
	struct rt_wait_tally *sums;
};

/* For the walker's block. Sets `*has_waits` to false if there is no need to follow it. */
RT_MUST_CHECK struct rt_error *rt_wait_tallier_prepare(struct rt_wait_tallier *tallier,
						       const struct rt_walker *walker,
						       size_t subjects, bool *has_waits);

/* Adds its sums to `into`, which is as long. */
void rt_wait_tallier_flush(const struct rt_wait_tallier *tallier, struct rt_wait_tally *into,
			   size_t subjects);
void rt_wait_tallier_free(struct rt_wait_tallier *tallier);

/* The slow halves of the next two. */
RT_MUST_CHECK struct rt_error *rt_wait_tallier_give(struct rt_wait_tallier *tallier,
						    const struct rt_frame *top, uint64_t ticks);
void rt_wait_tallier_pay(struct rt_wait_tallier *tallier, bool is_outermost);

/* `top` has been innermost since the last call. */
RT_INLINE struct rt_error *rt_waits_catch_up(struct rt_wait_tallier *tallier,
					     const struct rt_frame *top, uint64_t ticks)
{
	return RT_UNLIKELY(ticks > tallier->calm_ticks) ? rt_wait_tallier_give(tallier, top, ticks)
							: NULL;
}

/* `open` counts the frames of the subject, with this one. */
RT_INLINE struct rt_error *rt_waits_leave(struct rt_wait_tallier *tallier,
					  const struct rt_frame *frame, uint64_t ticks,
					  const uint32_t *open)
{
	RT_TRY(rt_waits_catch_up(tallier, frame, ticks));
	if (RT_UNLIKELY(frame == tallier->owing))
		rt_wait_tallier_pay(tallier, *open == 1);
	return NULL;
}
