/* Stopping many threads of a process at once, and letting each go on as if it had not been. */
#pragma once

#include <sys/user.h>

#include "instrument/procfs.h"

enum rt_hold_state {
	RT_HOLD_UNTRIED,
	RT_HOLD_SEIZED,
	RT_HOLD_STOPPING,
	RT_HOLD_STOPPED,
	RT_HOLD_RELEASED,
	RT_HOLD_GONE,
	RT_HOLD_DENIED,
	/* It runs none of the program's code, and a stop would break off the work that it has. */
	RT_HOLD_KERNEL_WORKER,
};

/* Zero it, and set `id`. */
struct rt_held_thread {
	pid_t id;
	enum rt_hold_state state;
	/* Just before it was seized. */
	bool was_running;
	/* The one that it was about to take. */
	int signal;
	struct user_regs_struct registers;
};

/* Zero it, and set `pid`. The caller adds the threads, and frees them. */
struct rt_hold {
	pid_t pid;
	RT_VECTOR(struct rt_held_thread) threads;
	/* Unless NULL, it gets each thread as soon as that has stopped. */
	void (*stopped)(void *context, struct rt_held_thread *thread);
	void *context;
};

/*
 * Calls `work`, which alone may use the functions below, with `hold->context`. Every thread is free
 * again on return, and signals to the caller have waited until then.
 */
RT_MUST_CHECK struct rt_error *rt_hold_run(struct rt_hold *hold, struct rt_error *(*work)(void *));

/* The untried ones. That stops none. Meanwhile it reaps any child of the caller's that has died. */
void rt_hold_seize(struct rt_hold *hold);

/* Those of the seized ones that were running, or those that were not. */
void rt_hold_interrupt(struct rt_hold *hold, bool running);

/* False if some have not stopped by then, in CLOCK_MONOTONIC. */
bool rt_hold_await(struct rt_hold *hold, uint64_t deadline_ns);

/* If it has stopped. */
void rt_hold_release(struct rt_held_thread *thread);
