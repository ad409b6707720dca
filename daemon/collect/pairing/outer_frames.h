/* The calls that were under way when an attached recording first saw a thread, or after a gap. */
#pragma once

#include "collect/track.h"

/* The RT_NOTE_STACK_WORD or RT_NOTE_OUTER_METHOD notes since the last RT_NOTE_CALLERS. */
typedef RT_VECTOR(struct rt_copied_record) rt_caller_notes;

/*
 * Applies an RT_NOTE_CALLERS: reopens the frames that have hooks and are chosen, under unknown
 * callers unless the outermost was reached.
 */
RT_MUST_CHECK struct rt_error *rt_outer_frames_open(struct rt_track *track,
						    const rt_caller_notes *notes, uint32_t site,
						    uint64_t ticks);

typedef RT_VECTOR(struct rt_place) rt_places;

/* Appends where each native frame in the notes stands, innermost first. */
RT_MUST_CHECK struct rt_error *rt_outer_frames_list(struct rt_site_table *sites,
						    const rt_caller_notes *notes, rt_places *out,
						    bool *is_complete);
