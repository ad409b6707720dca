/*
 * The calls of async methods that ran in several slices, each put together from the RT_OP_SLICE of
 * those. One that completed without waiting is an ordinary call, and is not here.
 */
#pragma once

#include "analyze/split.h"
#include "analyze/walker.h"

/* Times are in the ticks of the process, and functions are places in the trace. */
struct rt_logical_slice {
	/* Ids, each unique within the process, or 0. See rt_slice_detail. */
	uint64_t call, parent, waker, last_callee;
	uint64_t start_ticks, end_ticks;
	/* 0 if the call's start was not seen. */
	uint64_t call_start_ticks;
	/* The number of its entry among its thread's events, if it is a call's first. */
	uint64_t entry;
	uint32_t process, thread;
	/* The selection's piece in which it ends. */
	uint32_t piece;
	uint32_t function, await;
	uint32_t number, recursion;
	enum rt_slice_end end;
};

struct rt_logical_call {
	/* In order, and at least one. The last may not have ended the call. */
	const struct rt_logical_slice *slices;
	size_t slice_count;
	/* Of a call that was not seen whole, the part that is certain. */
	uint64_t start_ticks, end_ticks;
	/* RT_FRAME_CALLED, or RT_FRAME_INHERITED if any slice before the last is missing. */
	enum rt_frame_origin origin;
	/* RT_END_RETURNED, RT_END_THROWN or RT_END_UNFINISHED. */
	enum rt_end end;
};

/* A zeroed one can be built or freed. It takes about 100 bytes for each slice. */
struct rt_logical_calls {
	/* Both by process, and then by id. */
	RT_VECTOR(struct rt_logical_slice) slices;
	RT_VECTOR(struct rt_logical_call) calls;
};

/*
 * Those that the selection's threads ran, and that overlap its time range. It reads nothing if the
 * trace has no async method. Call it after any pass that may find damage. Always free `logical`.
 */
RT_MUST_CHECK struct rt_error *rt_logical_calls_build(struct rt_selection *selection,
						      struct rt_logical_calls *logical);
void rt_logical_calls_free(struct rt_logical_calls *logical);

/* NULL if there is none. */
const struct rt_logical_call *rt_logical_call_by_id(const struct rt_logical_calls *logical,
						    uint32_t process, uint64_t id);

/* Whether the filter's patterns and least length leave it. */
bool rt_logical_call_is_shown(const struct rt_selection *selection,
			      const struct rt_logical_call *call);

/* Its end, or the start of the next if that began before it had returned. */
uint64_t rt_logical_slice_end(const struct rt_logical_call *call, size_t index);

/* When the wait after it ended; or its own end, if there is none or the next slice is missing. */
uint64_t rt_logical_wait_end(const struct rt_logical_call *call, size_t index);

/* A call's thread is that of its first slice. */
struct rt_period rt_logical_call_period(const struct rt_trace *trace,
					const struct rt_logical_call *call);
struct rt_period rt_logical_slice_period(const struct rt_trace *trace,
					 const struct rt_logical_call *call, size_t index);

/* The raw time of some slices, and what it went to. */
struct rt_running {
	uint64_t ns;
	struct rt_split split;
};

#define RT_NO_RUNNING ((struct rt_running){.split = {.has_states = true, .has_pauses = true}})

/* Adds the part of `slice` between two ticks. */
void rt_running_add(struct rt_running *running, const struct rt_trace *trace,
		    const struct rt_logical_slice *slice, uint64_t from, uint64_t until);
