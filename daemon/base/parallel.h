/* Spreads independent jobs over the cores. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum {
	/* Each worker has memory of its own, so the bound on memory needs one on workers. */
	RT_MAX_WORKERS = 16
};

/* `worker` is below the count given, and no two jobs of one worker run at once. */
typedef struct rt_error *rt_job(void *context, size_t worker, size_t index);

/* How many workers are worth having for `job_count` jobs: from 1 to RT_MAX_WORKERS. */
size_t rt_parallel_workers(size_t job_count);

/* Runs `job` for each index, the caller being worker 0. An error stops the jobs not yet begun. */
RT_MUST_CHECK struct rt_error *rt_parallel_for(size_t job_count, size_t worker_count, rt_job *job,
					       void *context);
