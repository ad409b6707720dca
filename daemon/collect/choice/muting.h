/* Stops recording functions in the middle of a recording, without bending the tree. */
#pragma once

#include "collect/drain.h"

/* Between rounds. Their calls up to now are kept, and the trace says when that was. */
RT_MUST_CHECK struct rt_error *rt_mute(struct rt_drainer *drainer, const rt_numbers *functions);

/*
 * Has the new function `*id` muted whenever those of its module that were given this token are. If
 * they already are, `*id` becomes 0.
 */
RT_MUST_CHECK struct rt_error *rt_mute_with_kin(struct rt_functions *functions, uint32_t token,
						uint32_t *id);

/* For one that has had no event. */
RT_MUST_CHECK struct rt_error *rt_mute_function(struct rt_functions *functions, uint32_t id,
						uint64_t ticks);
