/* How many events each process and thread has, and how much the correction takes out. */
#pragma once

#include "analyze/selection.h"

struct rt_process_census {
	uint64_t events, lost_events;
	/* Of one event, and how far off that may be. */
	double probe_cost_ns, probe_error_ns;
	/* Under --fast: the events that read no clock, and the cost of one. */
	double untimed_events, untimed_cost_ns;
	/* Waits on a full ring and the like, in the blocks that were read. */
	double stalled_ns;
	/* The probes and the stalls together. */
	double taken_out_ns;
};

struct rt_census {
	struct rt_event_counts counts;
	/* Of the whole trace, whatever the filter. */
	uint64_t bytes, trace_events;
	/* Sums over the processes. The costs are averages over their events. */
	struct rt_process_census all;
	/* In step with the trace's arrays. */
	struct rt_process_census *processes;
	uint64_t *thread_events;
};

/* Reads every block of the selection. Free the zeroed `census` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_census_take(struct rt_selection *selection,
					      struct rt_census *census);
void rt_census_free(struct rt_census *census);
