/*
 * Makes one call of an async method's starter and its machine's slices. The first slice is the
 * starter's own frame. Each later one sets the thread's frames aside, and reopens the call under
 * the callers that it began with. proto/async.h has the notes.
 */
#pragma once

#include "collect/async/async_calls.h"
#include "collect/ring_reader.h"

struct rt_track;

/* A call, for as long as its starter or its machine is on the thread's real stack. */
struct rt_async_slice {
	struct rt_async_call call;
	/* The machine's enter site; 0 until the starter has called it. */
	uint32_t machine;
	/* Of its frame; 0 once that has ended. */
	uint32_t depth;
	/* How many of the track's `aside` frames it has put there. */
	uint32_t aside_count;
	bool has_starter, is_resumed;
	/* It awaits, and its identity is yet to come. */
	bool is_unboxed;
	bool has_thrown;
	/* It ends with its frame, as no leave will come. */
	bool is_muted;
	/* The function that stands for what it awaits, or 0; and since when. */
	uint32_t await;
	uint64_t await_ticks;
	uint64_t exception;
	/* As in rt_slice_detail. */
	uint64_t waker, last_callee;
};

/* A track's part. Zeroed to begin with. */
struct rt_async_stack {
	RT_VECTOR(struct rt_async_slice) slices;
	RT_VECTOR(struct rt_frame) aside;
	/* What a note has said of the next enter at `resumed.machine`. */
	struct rt_async_slice resumed;
	/* The number of the thread's first event after its latest gap; 0 once a slice has begun. */
	uint64_t event_after_gap;
};

/* An event at a site that has an async role. `exception` is as for rt_track_leave(). */
RT_MUST_CHECK struct rt_error *rt_async_enter(struct rt_track *track, const struct rt_site *site,
					      const struct rt_frame *frame, uint64_t ticks);
RT_MUST_CHECK struct rt_error *rt_async_leave(struct rt_track *track, const struct rt_site *site,
					      uint64_t ticks, const uint64_t *exception);

/* Whether a starter that left now would end its call. If it suspends it, no event is counted. */
bool rt_async_leave_is_event(const struct rt_track *track);

/*
 * Applies a note, if its place in time is no later than `turn_until`. Else sets `*waits_at` to that
 * place.
 */
RT_MUST_CHECK struct rt_error *rt_async_note(struct rt_track *track,
					     const struct rt_copied_record *note,
					     uint64_t turn_until, uint64_t *waits_at);

/* Since when the thread has owed the identity of a call that it has suspended; or 0. */
uint64_t rt_async_unboxed_since(const struct rt_track *track);

/* Once functions have been muted, and under the site table's lock. */
void rt_async_mark_muted(struct rt_track *track);

/* After a muted frame has been closed: ends the slice that it may have been. */
RT_MUST_CHECK struct rt_error *rt_async_end_muted(struct rt_track *track);

/* Before all the track's frames are closed at `ticks`, by a gap or at its end. */
RT_MUST_CHECK struct rt_error *rt_async_abandon(struct rt_track *track, enum rt_close_reason reason,
						uint64_t ticks);

void rt_async_stack_free(struct rt_async_stack *stack);
