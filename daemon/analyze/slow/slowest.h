/* Finds the longest calls to some functions, and for each a call of the usual length. */
#pragma once

#include "analyze/profile.h"
#include "analyze/slow/found_call.h"

struct rt_slow_call {
	struct rt_found_call call;
	/* Another outermost call to the same function, of about their median length, if any. */
	struct rt_found_call typical;
	/* Its function's, in the profile. */
	const struct rt_profile_row *row;
	const struct rt_logical_calls *logical_calls;
};

/* A zeroed one can be searched into, or freed. */
struct rt_slowest {
	/* Of the functions that were asked for. Their self times and totals mean nothing. */
	rt_profile profile;
	struct rt_logical_calls logical;
	/* Of the functions that were asked for, how many were called. */
	size_t function_count;
	/* Longest first. No call lies within another to the same function. */
	RT_VECTOR(struct rt_slow_call) calls;
};

/*
 * `wanted` has a byte for each function, or is NULL for the calls that set off a trigger. It finds
 * at most `count` calls, and after the first only those that are longer than their typical one.
 * Free `slowest` even after a failure.
 */
RT_MUST_CHECK struct rt_error *rt_slowest_find(struct rt_selection *selection,
					       const uint8_t *wanted, size_t count,
					       struct rt_slowest *slowest);

void rt_slowest_free(struct rt_slowest *slowest);

/* As rt_trace_values(). */
RT_MUST_CHECK struct rt_error *rt_found_values(const struct rt_trace *trace,
					       const struct rt_found_call *call,
					       const struct rt_call_values **out);

/* Raw, since the start of the trace. */
uint64_t rt_found_start_ns(const struct rt_trace *trace, const struct rt_found_call *call);
uint64_t rt_found_end_ns(const struct rt_trace *trace, const struct rt_found_call *call);
