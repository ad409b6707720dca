/*
 * Folds the repeats in a stream of calls. Calls in a row are one line if they are to the same
 * function and fold to the same lines within; so are a few calls that come round in turn. A call
 * from a function to itself joins its caller's line, and so its callees join that line's.
 */
#pragma once

#include "analyze/timeline.h"

struct rt_repeat {
	/* The first of the calls, but with the duration of all the outermost. */
	struct rt_call call;
	uint64_t count, longest_ns, longest_start_ns;
	/* The most of them that were within one another, less one. */
	uint32_t recursion;
	/* Its calls took turns with those of the lines beside it. */
	bool in_turn;
};

/* In place, as a copy of what was just written in small parts would stall the processor. */
static inline void rt_repeat_init(struct rt_repeat *repeat, const struct rt_call *call)
{
	repeat->call = *call;
	repeat->count = 1;
	repeat->longest_ns = call->duration_ns;
	repeat->longest_start_ns = call->start_ns;
	repeat->recursion = 0;
	repeat->in_turn = false;
}

struct rt_repeats;

/* It borrows the timeline, and reads some thousands of lines ahead. The caller owns *out. */
RT_MUST_CHECK struct rt_error *rt_repeats_open(struct rt_timeline *timeline, size_t thread_count,
					       struct rt_repeats **out);

/* In order of first entry, and then NULL. The line holds until the next is asked for. */
RT_MUST_CHECK struct rt_error *rt_repeats_next(struct rt_repeats *repeats,
					       const struct rt_repeat **repeat);

void rt_repeats_close(struct rt_repeats *repeats);
RT_DEFINE_CLEANUP(struct rt_repeats, rt_repeats_close)
