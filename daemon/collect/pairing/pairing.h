/*
 * Pairs enters with leaves: by function first, and by stack position to break ties and to find
 * frames that were abandoned.
 */
#pragma once

#include "collect/ring_reader.h"
#include "collect/track.h"

/* Applies events up to the first note, and gives their number in `*applied`. */
RT_MUST_CHECK struct rt_error *rt_pair_events(struct rt_track *track,
					      const struct rt_copied_record *records, size_t count,
					      size_t *applied);

enum {
	RT_MOST_USUAL_EVENTS = 256
};

/*
 * Applies as many of these events as need no more than the hot loop, which may be none. Each of
 * them counts as one event of the thread, and all go into the block that is open on return.
 */
RT_MUST_CHECK struct rt_error *rt_pair_usual_events(struct rt_track *track,
						    const struct rt_copied_record *events,
						    size_t count, size_t *applied);

/* Applies an RT_NOTE_THROWN_LEAVE. */
RT_MUST_CHECK struct rt_error *rt_pair_thrown_leave(struct rt_track *track, uint64_t payload,
						    uint64_t ticks);

/* Gives a record's time; or that of the last op, if it is earlier or lies in the future. */
uint64_t rt_checked_ticks(struct rt_track *track, uint64_t ticks);
