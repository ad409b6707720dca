/* One call, with enough to find it again. */
#pragma once

#include "analyze/logical_calls.h"
#include "analyze/walker.h"
#include "base/order.h"
#include "trace/read/values.h"

struct rt_found_call {
	/* Corrected. Of a call that was not seen whole, the part that was. */
	double ns;
	uint64_t start_ticks, end_ticks;
	/* Where it ended: a place in the selection's pieces, and the events of that so far. */
	uint32_t piece, end_events;
	uint32_t thread, callee;
	/* 1 for the outermost; 0 if there is no such call. */
	uint32_t depth;
	enum rt_frame_origin origin;
	enum rt_end end;
	struct rt_call_events events;
	/* NULL unless it ran in several slices. `thread` is then that of the first. */
	const struct rt_logical_call *logical;
};

/* Breaks ties, so that the answer does not depend on which core took which block. */
static inline int rt_compare_places(const struct rt_found_call *a, const struct rt_found_call *b)
{
	return RT_COMPARE(a->piece, b->piece) ?: RT_COMPARE(a->end_events, b->end_events)
					      ?: RT_COMPARE(b->depth, a->depth);
}

RT_INLINE bool rt_is_whole_call(const struct rt_frame *frame, enum rt_end end)
{
	return rt_begins_whole(frame->origin) && end == RT_END_RETURNED && !frame->untimed;
}

RT_INLINE struct rt_error *rt_tag_with_depth(void *context, struct rt_frame *frame,
					     const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)context, (void)now, (void)arrival;
	frame->tag = frame[-1].tag + 1;
	return NULL;
}

/* As a frame that was entered with rt_tag_with_depth() is left. */
RT_INLINE struct rt_found_call rt_found_call_of(const struct rt_walker *walker,
						const struct rt_frame *frame,
						const struct rt_instant *now, enum rt_end end,
						double ns)
{
	return (struct rt_found_call){
		.ns = ns,
		.start_ticks = frame->start_ticks,
		.end_ticks = now->ticks,
		.piece = (uint32_t)(walker->piece - walker->selection->pieces.items),
		.end_events = now->events,
		.thread = walker->piece->block->thread,
		.callee = frame->callee,
		.depth = frame->tag,
		.origin = frame->origin,
		.end = end,
		.events = {frame->entry, rt_exit_event(walker, now, end)},
	};
}
