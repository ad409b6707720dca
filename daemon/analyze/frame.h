/* What a visitor is shown of a call, and of the moment at which it begins or ends. */
#pragma once

#include "analyze/corrected_time.h"
#include "trace/ops.h"

#define RT_INLINE static inline __attribute__((always_inline))
#define RT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

struct rt_instant {
	/* Since the block's start, and since the visitor was last called. */
	rt_time time, elapsed;
	/* The latest reading of the clock. */
	uint64_t ticks;
	/* The block's events so far. */
	uint32_t events;
	/* While a frame is left with RT_END_THROWN: one of the process's labels. */
	uint32_t exception;
};

/* Whether a frame of this origin has all its length in one piece. */
static inline bool rt_begins_whole(enum rt_frame_origin origin)
{
	return origin == RT_FRAME_CALLED || origin == RT_FRAME_TAIL_CALL;
}

/* Frames lie in an array, so frame[-1] is the caller. Before the outermost is one with `tag` 0. */
struct rt_frame {
	/* `time - start` is the call's length so far, earlier blocks and slices included. */
	rt_time start;
	uint64_t start_ticks;
	uint32_t callee;
	/* The visitor's own. */
	uint32_t tag;
	/* Inherited also if it began before the run or the time range. */
	enum rt_frame_origin origin;
	/*
	 * The call's length is not known, and `time - start` is only the part that was measured. A
	 * call that read the clock as it began, and not as it ended, gets this as it is left.
	 */
	bool untimed;
	/* The number of its entry among its thread's events; 0 if it appeared without one. */
	uint64_t entry;
	/* See rt_held_time. */
	rt_time owed;
};

/*
 * Time that passes in an untimed frame may as well have passed before it or after it. So a visitor
 * sees its clock stand still there, and catch up when the nearest timed frame is innermost again.
 */
struct rt_held_time {
	/* To the nearest timed frame, and to all of them. */
	rt_time owed, all;
};

/* `now` as a visitor sees it, if `top` has been innermost since it was last called. */
RT_INLINE struct rt_instant rt_hold_time(struct rt_held_time *held, const struct rt_frame *top,
					 const struct rt_instant *now)
{
	struct rt_instant seen = *now;
	held->owed += now->elapsed;
	seen.elapsed = top->untimed ? (rt_time){0} : held->owed;
	held->owed -= seen.elapsed;
	held->all += now->elapsed - seen.elapsed;
	seen.time -= held->all;
	return seen;
}

RT_INLINE struct rt_instant rt_hold_at_enter(struct rt_held_time *held, struct rt_frame *frame,
					     const struct rt_instant *now)
{
	struct rt_instant seen = rt_hold_time(held, frame - 1, now);
	frame->start -= held->all;
	frame->owed = held->owed;
	held->owed = (rt_time){0};
	return seen;
}

RT_INLINE struct rt_instant rt_hold_at_leave(struct rt_held_time *held,
					     const struct rt_frame *frame,
					     const struct rt_instant *now)
{
	struct rt_instant seen = rt_hold_time(held, frame, now);
	held->owed += frame->owed;
	return seen;
}
