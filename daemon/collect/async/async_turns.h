/*
 * An identity names a call only from its await to its resume, and those are on any two threads. So
 * a stream stops at each such note, and the streams that have stopped take turns in order of time.
 */
#pragma once

#include "collect/drain.h"

/*
 * After a pass over all the records that were there at `ticks`, in which every live stream was
 * ready: applies the notes up to then, and what follows each.
 */
RT_MUST_CHECK struct rt_error *rt_async_take_turns(struct rt_drainer *drainer, uint64_t ticks,
						   bool *progressed);

/* After any pass that began at `ticks`, and before the turns. */
void rt_async_look_for_losses(struct rt_drainer *drainer, uint64_t ticks);

/* Whether any stream has stopped at a note from before `ticks`. */
bool rt_async_turn_is_due(const struct rt_drainer *drainer, uint64_t ticks);
