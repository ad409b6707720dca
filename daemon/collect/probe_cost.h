/* The estimate of what one event adds to the time around it. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "trace/segment_writer.h"

/* Zeroed to begin with. */
struct rt_probe_cost {
	pthread_mutex_t lock;
	double least, sum;
	uint64_t samples;
};

/* Ticks for each event, as the agent measured them. */
void rt_probe_cost_add_sample(struct rt_probe_cost *cost, double ticks);

/* Ticks for each event in a run of the program's own: a probe cannot have cost more than that. */
void rt_probe_cost_add_bound(struct rt_probe_cost *cost, double ticks);

RT_MUST_CHECK struct rt_error *rt_probe_cost_write(struct rt_probe_cost *cost,
						   struct rt_segment_writer *writer);
