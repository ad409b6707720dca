/* A thread's waits in a Perfetto trace: as slices of their own, and on the calls that held them. */
#pragma once

#include "analyze/split.h"
#include "export/export.h"
#include "export/perfetto_packets.h"

struct rt_perfetto_waits {
	struct rt_perfetto *perfetto;
	const struct rt_selection *selection;
	/* A shorter wait gets no slice. */
	uint64_t least_ns;
	uint64_t category, keys[RT_PART_STALL];
};

/* Once the trace's waits have been loaded, and `perfetto` started. */
void rt_perfetto_waits_start(struct rt_perfetto_waits *waits, struct rt_perfetto *perfetto,
			     const struct rt_export *job);

/* For the event that is open. A call that was on a CPU throughout gets nothing. */
void rt_perfetto_annotate_waits(const struct rt_perfetto_waits *waits, struct rt_period call);

/* Those within the period, on a track under `thread_track`. */
RT_MUST_CHECK struct rt_error *rt_perfetto_write_waits(const struct rt_perfetto_waits *waits,
						       struct rt_period period,
						       uint64_t thread_track);
