/*
 * Stacks that no thread of a process is running on: suspended fibers, and frames left by a jump
 * that nothing explains. Any thread may call these.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/error.h"
#include "collect/frame.h"

struct rt_parked_stack {
	/* From RT_NOTE_SUSPEND; 0 if it was not seen to be suspended. */
	uint32_t serial;
	uint64_t stack_id;
	size_t depth;

	/* The parking's own. */
	bool has_place;
	LIST_ENTRY(rt_parked_stack) same_serial, same_place;
	TAILQ_ENTRY(rt_parked_stack) by_age;

	/* Outermost first. */
	struct rt_frame frames[];
};

struct rt_parking {
	pthread_mutex_t lock;
	struct rt_parking_index *index;
	TAILQ_HEAD(, rt_parked_stack) oldest_first;
	/* Frames, and one for each stack. */
	_Atomic size_t weight;
	_Atomic uint64_t last_stack_id;
};

void rt_parking_init(struct rt_parking *parking);
void rt_parking_destroy(struct rt_parking *parking);

/* Takes `stack`, from malloc, even on failure. The oldest are forgotten if there are too many. */
RT_MUST_CHECK struct rt_error *rt_parking_add(struct rt_parking *parking,
					      struct rt_parked_stack *stack);

/* These give a stack that the caller frees, or NULL. */
struct rt_parked_stack *rt_parking_take_serial(struct rt_parking *parking, uint32_t serial);
/* The stack that code at `position` is running on. */
struct rt_parked_stack *rt_parking_take_near(struct rt_parking *parking, uint32_t position);
