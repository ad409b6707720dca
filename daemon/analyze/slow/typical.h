/* Finds a call of the median length, reading no more blocks than that takes. */
#pragma once

#include "analyze/slow/found_call.h"

struct rt_typical {
	uint32_t function;
	double median_ns;
	/* Its median is then that of inner calls, which are nothing like an outermost one. */
	bool recurses;
	/* An outermost one, in some block. */
	bool has_whole_call;
	/* The nearest to the median so far. */
	struct rt_found_call call;
};

typedef RT_VECTOR(struct rt_typical) rt_typicals;

/* Keeps `call` if it is nearer. */
void rt_typical_offer(struct rt_typical *typical, const struct rt_found_call *call);

/*
 * Gives each the whole call that is nearest to its median; or if it recurses, the median of a draw
 * among its outermost calls. `has_calls` marks the pieces that may hold any. Of many such pieces it
 * reads samples, until each draw is full, and each call within the 1% to which a median is known.
 */
RT_MUST_CHECK struct rt_error *rt_typicals_find(struct rt_selection *selection,
						const bool *has_calls, rt_typicals *sought);
