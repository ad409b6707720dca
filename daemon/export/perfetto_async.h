/* An async call as one slice of Perfetto's, which holds its own slices and its waits. */
#pragma once

#include "analyze/logical_calls.h"
#include "export/perfetto_packets.h"

/* It gets a track of its own, under `process_track`. */
RT_MUST_CHECK struct rt_error *rt_perfetto_write_async_call(struct rt_perfetto *perfetto,
							    const struct rt_trace *trace,
							    const struct rt_logical_call *call,
							    uint64_t process_track);
