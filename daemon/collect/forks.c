#include "collect/forks.h"

#include "base/cleanup.h"

/* A fork weighs its frames and this much more. */
enum {
	WEIGHT_OF_FORK = 32,
	MOST_WEIGHT = 1 << 19
};

void rt_forks_init(struct rt_forks *forks)
{
	*forks = (struct rt_forks){.lock = PTHREAD_MUTEX_INITIALIZER};
	TAILQ_INIT(&forks->waiting);
}

void rt_fork_free(struct rt_fork *fork)
{
	for (size_t i = 0; fork && i < fork->depth; i++)
		rt_module_file_release(fork->frames[i].file);
	free(fork);
}

static struct rt_fork *unlist(struct rt_forks *forks, struct rt_fork *fork)
{
	TAILQ_REMOVE(&forks->waiting, fork, link);
	forks->weight -= fork->depth + WEIGHT_OF_FORK;
	return fork;
}

static void shed_down_to(struct rt_forks *forks, size_t weight)
{
	for (struct rt_fork *fork = TAILQ_FIRST(&forks->waiting), *next;
	     fork && forks->weight > weight; fork = next) {
		next = TAILQ_NEXT(fork, link);
		rt_fork_free(unlist(forks, fork));
	}
}

void rt_forks_destroy(struct rt_forks *forks)
{
	shed_down_to(forks, 0);
}

void rt_forks_add(struct rt_forks *forks, struct rt_fork *fork)
{
	RT_LOCK(&forks->lock);
	shed_down_to(forks, MOST_WEIGHT);
	TAILQ_INSERT_TAIL(&forks->waiting, fork, link);
	forks->weight += fork->depth + WEIGHT_OF_FORK;
}

struct rt_fork *rt_forks_take(struct rt_forks *forks, uint64_t ring_id, uint64_t serial)
{
	RT_LOCK(&forks->lock);
	for (struct rt_fork *fork = TAILQ_FIRST(&forks->waiting); fork;
	     fork = TAILQ_NEXT(fork, link)) {
		if (fork->ring_id == ring_id && fork->serial == serial)
			return unlist(forks, fork);
	}
	return NULL;
}
