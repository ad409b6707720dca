/*
 * One thread of another process, stopped by ptrace and made to call functions. Its state lies in a
 * signal frame on its stack, and each call ends by returning through that frame. We cut in just
 * before it does. So if we are killed, the thread finishes the call and goes on by itself.
 */
#pragma once

#include "instrument/address_space.h"

struct rt_tracee;

/* Does all that can be done before a thread is stopped. `space` must outlive the result. The caller
 * must have no children. */
RT_MUST_CHECK struct rt_error *rt_tracee_new(const struct rt_address_space *space,
					     struct rt_tracee **out);
/* It must have been released. */
void rt_tracee_free(struct rt_tracee *tracee);

struct rt_standpoint {
	uintptr_t address;
	/* The system call that it was waiting in, or -1, and its arguments. */
	long call;
	uint64_t arguments[6];
	/* The stop seems to have ended a long transfer early. */
	bool was_cut_short;
};

/*
 * Call rt_tracee_release() if this succeeds. The error's code is EAGAIN if the thread has gone or
 * was taking a signal.
 */
RT_MUST_CHECK struct rt_error *rt_tracee_stop(struct rt_tracee *tracee, pid_t thread,
					      struct rt_standpoint *out);

/* Where the signal came that the stopped thread is handling, or 0 if it handles none. */
uintptr_t rt_tracee_interrupted_address(const struct rt_tracee *tracee, uint64_t caught_signals);

/* Whether any thread holds one of the loader's locks. */
bool rt_tracee_loader_is_busy(const struct rt_tracee *tracee);

/* Gives the stopped thread a stack for the calls below, and holds its signals back. */
RT_MUST_CHECK struct rt_error *rt_tracee_borrow(struct rt_tracee *tracee);

/* Copies a string to where it stays until the release. Gives 0 if there is no room. */
uintptr_t rt_tracee_put(struct rt_tracee *tracee, const char *text);

/*
 * The thread holds the loader's main lock meanwhile, and its errno is kept. The error's code is
 * EAGAIN if another thread has that lock. One that takes too long is left to finish by itself.
 */
RT_MUST_CHECK struct rt_error *rt_tracee_call(struct rt_tracee *tracee, uintptr_t function,
					      const uint64_t arguments[static 3], uint64_t *result);
/* The result is a negative errno value on failure. */
RT_MUST_CHECK struct rt_error *rt_tracee_system_call(struct rt_tracee *tracee, long number,
						     const uint64_t arguments[static 6],
						     long *result);

/* Lets the thread go on as it was. A system call that the stop broke into starts again. */
void rt_tracee_release(struct rt_tracee *tracee);

/* A stopped thread stands still whenever we wait for a processor. Only root can prevent that. */
void rt_hurry(bool is_urgent);
