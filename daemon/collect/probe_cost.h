/* The estimate of what one event adds to the time around it. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "trace/write/block_builder.h"
#include "trace/write/segment_writer.h"

struct rt_probe_samples {
	double least, sum;
	uint64_t count;
};

/* Zeroed to begin with. */
struct rt_probe_cost {
	pthread_mutex_t lock;
	struct rt_probe_samples timed, untimed;
};

/* 0 for one that has not been measured. */
struct rt_probe_ticks {
	double timed, untimed;
};

/* Ticks for each event, as the agent measured them. */
void rt_probe_cost_add_sample(struct rt_probe_cost *cost, double ticks);
void rt_probe_cost_add_untimed_sample(struct rt_probe_cost *cost, double ticks);

/* Ticks for each event in a run of the program's own: a probe cannot have cost more than that. */
void rt_probe_cost_add_bound(struct rt_probe_cost *cost, double ticks);

/* The same from a complete block, as a run of untimed events has no times of its own. */
void rt_probe_cost_add_untimed_bound(struct rt_probe_cost *cost,
				     const struct rt_block_builder *block);

struct rt_probe_ticks rt_probe_cost_least(struct rt_probe_cost *cost);

RT_MUST_CHECK struct rt_error *rt_probe_cost_write(struct rt_probe_cost *cost,
						   struct rt_segment_writer *writer);
