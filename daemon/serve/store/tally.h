/*
 * Counts what a running trace loses to expiry. The count is in its record, and is a notice in a
 * file of the trace, which gets a new name at each change so that a fetch may resume.
 */
#pragma once

#include "serve/store/state.h"

bool rt_is_tally(const char *name);

/* Deletes the segment, and gives the number of its events. */
uint64_t rt_tally_expire(struct rt_store *store, struct rt_stored_trace *trace,
			 const struct rt_settled_segment *segment);
