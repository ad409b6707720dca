/*
 * What the columns of a block mean. A block is a run of ops on one thread's stack, already paired:
 * a leave always ends the innermost frame.
 *
 *   ops            one number for each op, of Columns.op_width bytes
 *   deltas         one byte for each op: ticks since the op before, or RT_LONG_DELTA
 *   long_deltas    one varint for each RT_LONG_DELTA: the whole delta
 *   details        for each op that has them: a varint count, then that many varints
 *   opening_stack  for each open frame, outermost first, the fields of rt_open_frame as varints
 *   opening_untimed  under --fast, for each open frame: how many of its events so far were untimed
 *   values         under --args: see value_tables.h
 *
 * An untimed event read no clock. Its delta is 0, and the time up to it is in a later op's delta.
 *
 * Varints are protobuf's. A reader skips ops and trailing details that it does not know.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	RT_LONG_DELTA = 255
};

/* A callee is a function's id, shifted left, and these flags. */
enum {
	RT_CALLEE_INLINED = 1,
	/* The call began with an untimed event; or, for a stray leave, ended with one. */
	RT_CALLEE_UNTIMED = 2,
	RT_CALLEE_SHIFT = 2,
	/* The function id of a frame that stands for callers that a gap has hidden. */
	RT_UNKNOWN_CALLERS = 0,
};

/* Ops marked "event" were recorded by a probe: they count as events, and each cost a probe. */
enum rt_op {
	/* Event: the innermost call returned. */
	RT_OP_LEAVE = 0,
	/*
	 * The innermost frame ends without a return. Details: rt_close_reason, and 1 if it was an
	 * untimed event that showed this.
	 */
	RT_OP_CLOSE = 1,
	/*
	 * A frame appears without a call. Details: callee, rt_frame_origin, and for a resumed
	 * frame the ticks (less stalls), the events and the untimed events of its earlier slices.
	 */
	RT_OP_REOPEN = 2,
	/* The agent held the thread up, ending now. Details: ticks, at most this op's delta. */
	RT_OP_STALL = 3,
	/* Event: a call returned that has no frame. The stack stays. Details: callee. */
	RT_OP_STRAY_LEAVE = 4,
	/* The frames from here on are on another stack. Details: its id; 0 is the thread's own. */
	RT_OP_SWITCH_STACK = 5,
	/* Event: the innermost call ended by an exception. Details: its type's label, or 0. */
	RT_OP_THROWN_LEAVE = 6,
	/* A function is being entered, from these callers. Details: the id of a Stack. */
	RT_OP_STACK = 7,
	/* Untimed event: the innermost call returned. It has no details, nor a count of them. */
	RT_OP_UNTIMED_LEAVE = 8,
	/* The innermost frame, which the next op ends, is a slice of an async call:
	 * rt_slice_detail. */
	RT_OP_SLICE = 13,
	/* Event: from here up, a call to the callee `op - RT_OP_ENTER`. */
	RT_OP_ENTER = 16,
};

static inline bool rt_op_is_event(uint32_t op)
{
	return op == RT_OP_LEAVE || op == RT_OP_STRAY_LEAVE || op == RT_OP_THROWN_LEAVE ||
	       op == RT_OP_UNTIMED_LEAVE || op >= RT_OP_ENTER;
}

static inline bool rt_op_ends_frame(uint32_t op)
{
	return op == RT_OP_LEAVE || op == RT_OP_CLOSE || op == RT_OP_THROWN_LEAVE ||
	       op == RT_OP_UNTIMED_LEAVE;
}

static inline bool rt_op_has_details(uint32_t op)
{
	return op != RT_OP_LEAVE && op != RT_OP_UNTIMED_LEAVE && op < RT_OP_ENTER;
}

/* `detail` is the op's first, or 0. */
static inline bool rt_op_is_untimed(uint32_t op, uint64_t detail)
{
	if (op >= RT_OP_ENTER)
		return (op - RT_OP_ENTER) & RT_CALLEE_UNTIMED;
	return op == RT_OP_UNTIMED_LEAVE || (op == RT_OP_STRAY_LEAVE && detail & RT_CALLEE_UNTIMED);
}

/* Only an unwound call has a known duration. The others have lasted at least this long. */
enum rt_close_reason {
	/* Abandoned by longjmp or a throw. */
	RT_CLOSE_UNWOUND = 0,
	/* Left by a jump that nothing explains. It may be resumed. */
	RT_CLOSE_UNCERTAIN = 1,
	/* Its fiber was switched out, or it awaits. It may be resumed, on any thread. */
	RT_CLOSE_SUSPENDED = 2,
	/* Events were lost from here. */
	RT_CLOSE_GAP = 3,
	/* The thread or the recording ended. */
	RT_CLOSE_UNFINISHED = 4,
	/* The caller of an RT_FRAME_TAIL_CALL is seen to run. Its duration is known too. */
	RT_CLOSE_TAIL_CALL = 5,
};

enum rt_frame_origin {
	RT_FRAME_CALLED = 0,
	/* Goes on from a frame that was suspended or uncertain. */
	RT_FRAME_RESUMED = 1,
	/* Began where it could not be seen: before a fork, a gap or the trace. */
	RT_FRAME_INHERITED = 2,
	/* Not a call: the time after a jump to code that is not traced, until its caller is seen.
	 */
	RT_FRAME_TAIL_CALL = 3,
};

/* Such a frame's function has the name of the one that jumped, and then this. */
#define RT_TAIL_CALL_MARK " [tail call or caller]"

/* The details of RT_OP_SLICE, in order. A call's id is unique in its process, and never 0. */
enum rt_slice_detail {
	RT_SLICE_FUNCTION,
	RT_SLICE_CALL,
	/* The async call in which it began, or 0. */
	RT_SLICE_PARENT,
	/* How many slices the call has had before. */
	RT_SLICE_NUMBER,
	/* Since the frame appeared. */
	RT_SLICE_TICKS,
	RT_SLICE_EVENTS,
	/* One more than the ticks from the call's start to the slice's; or 0 if that was not seen.
	 */
	RT_SLICE_EARLIER,
	/* rt_slice_end; and if it is suspended, the function that stands for its await. */
	RT_SLICE_END,
	RT_SLICE_AWAIT,
	/* Of the async calls that it has begun: one whose end ran this slice, and the latest; or 0.
	 */
	RT_SLICE_WAKER,
	RT_SLICE_LAST_CALLEE,
	/* How many of its callers are of its function. */
	RT_SLICE_RECURSION,
	RT_SLICE_DETAILS,
};

enum rt_slice_end {
	RT_SLICE_SUSPENDED = 0,
	RT_SLICE_RETURNED = 1,
	RT_SLICE_THREW = 2,
	/* By a gap, or by the end of the recording. */
	RT_SLICE_CUT = 3,
};

/* In the column, `ticks`, `events` and `stalled` are differences from the frame before. */
struct rt_open_frame {
	uint64_t callee;
	uint64_t origin; /* rt_frame_origin */
	/* When the frame appeared, and the thread's events and stalled ticks up to and with that
	 * op. */
	uint64_t ticks, events, stalled;
	/* As in RT_OP_REOPEN. */
	uint64_t earlier_ticks, earlier_events;
};
