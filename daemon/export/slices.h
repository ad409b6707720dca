/*
 * The calls of a selection as properly nested slices, thread by thread and in time order, whatever
 * blocks they span. Memory follows only the depth.
 */
#pragma once

#include <stdio.h>

#include "analyze/walker.h"
#include "trace/read/values.h"

struct rt_slice_time {
	/* Since the start of the trace. It never goes back within a thread. */
	uint64_t raw_ns;
	/* Only differences within one outermost call mean anything. They can be below zero. */
	int64_t corrected_ns;
};

/* A call, or as much of it as was seen in one stretch. */
struct rt_slice {
	uint32_t thread, callee;
	/* 0 for the outermost. */
	uint32_t depth;
	/* Only RT_FRAME_CALLED counts as a call. */
	enum rt_frame_origin origin;
	struct rt_slice_time start;
	/*
	 * As in rt_frame, so it may be set only at the end. Raw time stands still in a slice that
	 * begins so, but for its timed callees.
	 */
	bool untimed;

	/* The rest is known at its end. */
	struct rt_slice_time stop;
	enum rt_end end;
	/* The type of the exception that ended it, or NULL. */
	const char *exception;
	/* The corrected length of its callees. */
	int64_t callees_ns;
	struct rt_call_events events;
};

static inline int64_t rt_slice_corrected_ns(const struct rt_slice *slice)
{
	return slice->stop.corrected_ns - slice->start.corrected_ns;
}

struct rt_slice_writer {
	/* Any of these but `end` may be NULL. Threads and processes with no slices are left out. */
	struct rt_error *(*begin_process)(void *context, uint32_t process);
	struct rt_error *(*begin_thread)(void *context, uint32_t thread);
	struct rt_error *(*begin)(void *context, const struct rt_slice *slice);
	struct rt_error *(*end)(void *context, const struct rt_slice *slice);
	struct rt_error *(*end_thread)(void *context, uint32_t thread);
};

/* The selection must have had a sifted pass, which finds its damage. Stops when `out` fails. */
RT_MUST_CHECK struct rt_error *rt_slices_write(struct rt_selection *selection,
					       const struct rt_slice_writer *writer, void *context,
					       FILE *out);
