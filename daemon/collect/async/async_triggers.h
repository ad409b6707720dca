/* Holds async calls against their triggers, by wall time, whether they run or are suspended. */
#pragma once

#include "collect/track.h"

/* The call has completed at `ticks`; or else it will not be seen again. */
RT_MUST_CHECK struct rt_error *rt_async_triggers_end(struct rt_process_state *process,
						     struct rt_async_call *call, uint64_t ticks,
						     bool has_completed);

/* For a track that has been drained up to `ticks`. */
RT_MUST_CHECK struct rt_error *rt_async_triggers_poll_track(struct rt_track *track, uint64_t ticks);

/* For a process whose tracks all have been. */
RT_MUST_CHECK struct rt_error *rt_async_triggers_poll(struct rt_process_state *process,
						      uint64_t ticks);
