/* Holds the notes that carry values until their event comes, and then stores them with it. */
#pragma once

#include "collect/pairing/pairing.h"

/*
 * The runs that wait, innermost last: a signal handler may cut in between a run and its event.
 * Empty it when the thread loses records or jumps.
 */
typedef RT_VECTOR(struct rt_copied_record) rt_value_runs;

static inline bool rt_record_has_values(const struct rt_copied_record *record)
{
	return rt_record_kind(record) == RT_NOTE_VALUES ||
	       rt_record_kind(record) == RT_NOTE_MORE_VALUES;
}

/* As rt_pair_events(), but it also takes notes of values. */
RT_MUST_CHECK struct rt_error *rt_pair_valued_events(struct rt_track *track, rt_value_runs *runs,
						     const struct rt_copied_record *records,
						     size_t count, size_t *applied);
