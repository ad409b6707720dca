/* A call that is under way. Stacks grow down, so a caller's position is above its callee's. */
#pragma once

#include <stdbool.h>

#include "proto/ring.h"
#include "trace/ops.h"

/* A caller's frame is expected within this many positions above its callee's: 4 KiB. */
enum {
	RT_NEAR = 4096 / RT_POSITION_UNIT
};

/* Set in a callee, above its function: the frame ends only by its own leave. Never stored. */
#define RT_CALLEE_MANAGED 0x80000000U
/* The same, but its leave comes from exactly its position, and is paired by that alone. */
#define RT_CALLEE_PLACED 0x40000000U
/* These two get no leave: see leaveless.h. */
#define RT_CALLEE_MUTED 0x20000000U
#define RT_CALLEE_OUTER_METHOD 0x10000000U
/* Nor does this, which is no call: see tail_jumps.h. */
#define RT_CALLEE_TAIL 0x08000000U
#define RT_CALLEE_LEAVELESS (RT_CALLEE_MUTED | RT_CALLEE_OUTER_METHOD)

struct rt_frame {
	uint32_t callee;
	/* See rt_site.rise. */
	uint32_t position;
	uint32_t stack_pointer;
	/* The rest are as in rt_open_frame. */
	uint32_t origin;
	uint64_t ticks, events;
	uint64_t stalled, earlier_ticks, earlier_events;
	/* As `events` and `earlier_events`, of those that were untimed. */
	uint64_t untimed, earlier_untimed;
};

static inline uint32_t rt_stored_callee(uint32_t callee)
{
	return callee &
	       ~(RT_CALLEE_MANAGED | RT_CALLEE_PLACED | RT_CALLEE_LEAVELESS | RT_CALLEE_TAIL);
}

static inline uint32_t rt_callee_id(uint32_t callee)
{
	return rt_stored_callee(callee) >> RT_CALLEE_SHIFT;
}

static inline uint32_t rt_frame_function(const struct rt_frame *frame)
{
	return rt_callee_id(frame->callee);
}

static inline struct rt_open_frame rt_frame_as_stored(const struct rt_frame *frame)
{
	return (struct rt_open_frame){
		.callee = rt_stored_callee(frame->callee),
		.origin = frame->origin,
		.ticks = frame->ticks,
		.events = frame->events,
		.stalled = frame->stalled,
		.earlier_ticks = frame->earlier_ticks,
		.earlier_events = frame->earlier_events,
	};
}

/* How far `a` lies above `b`. */
static inline int32_t rt_height(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b);
}

/* Whether code at `position` can be running in the frame, or in something that it has called. */
static inline bool rt_frame_covers(const struct rt_frame *frame, uint32_t position)
{
	return frame->callee & RT_CALLEE_MANAGED || rt_height(frame->position, position) > 0;
}

/* And nothing large lies between them. */
static inline bool rt_frame_is_near(const struct rt_frame *frame, uint32_t position)
{
	return rt_frame_covers(frame, position) &&
	       rt_height(frame->stack_pointer, position) < RT_NEAR;
}
