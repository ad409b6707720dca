/*
 * Frames whose leave will never come: those of a function that has been muted since, and managed
 * ones that began before their method had probes. Each is closed as unfinished, at the last time
 * at which it is known to have been open, and so never adopts a later call of its caller's.
 */
#pragma once

#include "collect/track.h"

/* Flags the frames of muted functions. No thread of the process may be draining. */
void rt_leaveless_mark(const struct rt_functions *functions, struct rt_frame *frames, size_t count);

/* Closes the muted frames that are innermost, and makes `leaveless_depth` at most `depth`. */
RT_MUST_CHECK struct rt_error *rt_leaveless_shed(struct rt_track *track);

/* Closes those that are innermost, and cannot be calling a frame at `position`. */
RT_MUST_CHECK struct rt_error *rt_leaveless_make_way(struct rt_track *track, uint32_t position);
