/* The stacks that threads had when they forked, kept for their children. Any thread may call these.
 */
#pragma once

#include "collect/functions/module_files.h"

/* A frame, in terms that hold in another process. */
struct rt_forked_frame {
	/* Held; NULL for code outside any module. */
	struct rt_module_file *file;
	uint64_t address;
	uint32_t callee_flags, position, stack_pointer;
	bool is_unknown;
};

struct rt_fork {
	uint64_t ring_id, serial;
	size_t depth;
	TAILQ_ENTRY(rt_fork) link;
	struct rt_forked_frame frames[];
};

struct rt_forks {
	pthread_mutex_t lock;
	TAILQ_HEAD(, rt_fork) waiting;
	size_t weight;
};

void rt_forks_init(struct rt_forks *forks);
void rt_forks_destroy(struct rt_forks *forks);

/* Takes `fork`, from malloc. The oldest go if too many wait, as a fork may have failed. */
void rt_forks_add(struct rt_forks *forks, struct rt_fork *fork);

/* The caller frees it. NULL if there is none. */
struct rt_fork *rt_forks_take(struct rt_forks *forks, uint64_t ring_id, uint64_t serial);

/* Accepts NULL. */
void rt_fork_free(struct rt_fork *fork);
