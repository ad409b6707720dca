/*
 * A function that jumps to code which is not traced has left, and nothing tells when that code
 * returns. The time from then until the caller is seen to run again is a frame of its own, named
 * "f [tail call or caller]", and holds whatever is called from further down the stack meanwhile.
 */
#pragma once

#include "collect/ring_reader.h"

struct rt_track;
struct rt_site;

/* A thread's last jump, until its next event tells whether the target is traced. */
struct rt_tail_jump {
	/* That of the leave; 0 if there is no such jump. */
	uint32_t site, position;
	/* As in RT_NOTE_TAIL_JUMP. */
	uint64_t target;
	/* Stalls since, which come after the frame's start if there is to be one. */
	uint64_t stalled, stalled_until;
	/* The thread's events up to its last gap or jump. A note needs a leave since then. */
	uint64_t spent_events;
};

/* Applies an RT_NOTE_TAIL_JUMP. */
RT_MUST_CHECK struct rt_error *rt_tail_jump_note(struct rt_track *track,
						 const struct rt_copied_record *note);

/* Adds an RT_OP_STALL, now or when the jump is settled. */
RT_MUST_CHECK struct rt_error *rt_tail_jump_stall(struct rt_track *track, uint64_t ticks,
						  uint64_t length);

/* Before any other op. `next` is the site of the event that comes, or NULL for anything else. */
RT_MUST_CHECK struct rt_error *rt_tail_jump_settle(struct rt_track *track,
						   const struct rt_site *next);

/* The thread had written nothing more at `ticks`. Settles a jump that is long past. */
RT_MUST_CHECK struct rt_error *rt_tail_jump_settle_idle(struct rt_track *track, uint64_t ticks);

/* Ends the frames of jumps whose targets must have returned, for this event to come. */
RT_MUST_CHECK struct rt_error *rt_tail_jump_make_way(struct rt_track *track,
						     const struct rt_site *site, uint32_t position,
						     uint64_t ticks);
