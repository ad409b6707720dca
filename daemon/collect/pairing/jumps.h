/* Moves of a thread's stack other than by call and return: longjmp, throws, fibers and fork. */
#pragma once

#include "collect/track.h"

/*
 * Makes the stack true for code that runs at `position`: closes the frames that it has left, or
 * switches to the parked stack that it is on. `explained` if the jump itself was seen.
 */
RT_MUST_CHECK struct rt_error *rt_jump_to(struct rt_track *track, uint32_t position, bool explained,
					  uint64_t ticks);

/* Closes all but `depth` frames, which code at `position` has left without returning. */
RT_MUST_CHECK struct rt_error *rt_jump_abandon(struct rt_track *track, size_t depth,
					       uint32_t position, uint64_t ticks);

/* Closes the frames that an exception has left, on its way to a handler at `position`. */
RT_MUST_CHECK struct rt_error *rt_jump_catch(struct rt_track *track, uint32_t position,
					     uint64_t ticks);

/* Parks the whole stack under `serial`. */
RT_MUST_CHECK struct rt_error *rt_jump_suspend(struct rt_track *track, uint32_t serial,
					       uint64_t ticks);

/* Goes on with `stack`, and frees it. NULL stands for one whose suspension was not recorded. */
RT_MUST_CHECK struct rt_error *rt_jump_resume(struct rt_track *track, struct rt_parked_stack *stack,
					      uint64_t ticks);

/* Keeps the stack for the child of the fork with this serial number. */
RT_MUST_CHECK struct rt_error *rt_jump_fork(struct rt_track *track, uint64_t serial);

/* Starts a child's thread with the frames that it was forked in. */
RT_MUST_CHECK struct rt_error *rt_jump_inherit(struct rt_track *track, const struct rt_fork *fork,
					       uint64_t ticks);
