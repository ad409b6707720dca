/* The calls of all threads in order of entry, with raw times, streamed in bounded memory. */
#pragma once

#include "analyze/walker.h"
#include "base/map.h"
#include "trace/read/values.h"

struct rt_call {
	uint32_t thread, callee;
	/* 0 for the outermost. */
	uint32_t depth : 22;
	enum rt_frame_origin origin : 4;
	enum rt_end end : 4;
	/*
	 * Its length is not known. Its start and end are then those of the last readings of the
	 * clock before it began and ended: they keep its place among the others, and no more.
	 */
	bool untimed : 1;
	/* If it was thrown: one of the process's labels. */
	uint32_t exception;
	/* The start counts from that of the trace. */
	uint64_t start_ns, duration_ns;
	/* Zeros unless its function has values. */
	struct rt_call_events events;
};

/* The call that a frame of the walker's block is. */
struct rt_call rt_call_of(const struct rt_walker *walker, const struct rt_frame *frame,
			  uint32_t depth, const struct rt_ending *ending);

/* The type of the exception that ended the call, or NULL. */
const char *rt_call_exception(const struct rt_trace *trace, const struct rt_call *call);

/*
 * Equal for calls that read alike, but for their place and times. No two with values do, nor two
 * that began earlier: those may be one call, on both sides of a hole.
 */
static inline uint64_t rt_call_likeness(const struct rt_call *call)
{
	uint64_t apart = call->origin == RT_FRAME_INHERITED ? call->start_ns : 0;
	return rt_map_mix(rt_map_mix((uint64_t)call->callee << 32 | call->exception, apart),
			  call->events.entry << 9 | call->origin << 5 | call->end << 1 |
				  call->untimed);
}

struct rt_timeline;

/* Reads the selection once, to learn how its long calls end. On success the caller owns *out. */
RT_MUST_CHECK struct rt_error *rt_timeline_open(struct rt_selection *selection,
						struct rt_timeline **out);

/* Gives NULL after the last call. The call holds until the next is asked for. */
RT_MUST_CHECK struct rt_error *rt_timeline_next(struct rt_timeline *timeline,
						const struct rt_call **call);

void rt_timeline_close(struct rt_timeline *timeline);
RT_DEFINE_CLEANUP(struct rt_timeline, rt_timeline_close)
