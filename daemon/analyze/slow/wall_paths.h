/* Splits the wall time of one async call among call paths, so that no instant is in two. */
#pragma once

#include "analyze/call_paths.h"
#include "analyze/logical_calls.h"

/*
 * Adds the call as path 1. Its slices give their time to their callees. A wait gives its time to
 * the async callee whose end was what it waited for, which is split in the same way; or else to the
 * function that stands for the await. The paths end after `max_depth` levels. `awaited` is set
 * to the slices of those callees.
 */
RT_MUST_CHECK struct rt_error *rt_wall_paths_add(struct rt_selection *selection,
						 const struct rt_logical_calls *logical,
						 const struct rt_logical_call *call,
						 uint64_t max_depth, struct rt_call_paths *paths,
						 struct rt_running *awaited);
