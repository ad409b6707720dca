#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

struct jobs {
	rt_job *run;
	void *context;
	size_t count;
	atomic_size_t next;
};

struct worker {
	struct jobs *jobs;
	size_t index;
	pthread_t thread;
	struct rt_error *err;
};

size_t rt_parallel_workers(size_t job_count)
{
	cpu_set_t cores;
	/* This fails only where there are more cores than a cpu_set_t holds. */
	size_t workers = sched_getaffinity(0, sizeof(cores), &cores) ? RT_MAX_WORKERS
								     : (size_t)CPU_COUNT(&cores);
	workers = MIN(workers, RT_MAX_WORKERS);
	return job_count ? MIN(workers, job_count) : 1;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct jobs *jobs = worker->jobs;
	for (size_t index; (index = atomic_fetch_add(&jobs->next, 1)) < jobs->count;) {
		worker->err = jobs->run(jobs->context, worker->index, index);
		if (worker->err)
			atomic_store(&jobs->next, jobs->count);
	}
	return NULL;
}

struct rt_error *rt_parallel_for(size_t job_count, size_t worker_count, rt_job *job, void *context)
{
	struct jobs jobs = {job, context, job_count, 0};
	struct worker workers[RT_MAX_WORKERS] = {{.jobs = &jobs}};
	size_t started = 1;
	/* A thread that cannot start leaves its share to the others. */
	for (; started < worker_count; started++) {
		workers[started] = (struct worker){.jobs = &jobs, .index = started};
		if (pthread_create(&workers[started].thread, NULL, work, &workers[started]))
			break;
	}
	work(&workers[0]);

	struct rt_error *err = workers[0].err;
	for (size_t i = 1; i < started; i++) {
		pthread_join(workers[i].thread, NULL);
		if (err)
			rt_error_free(workers[i].err);
		else
			err = workers[i].err;
	}
	return err;
}
