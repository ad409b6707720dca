/*
 * Opens the events of proto/switches.h, in the process that launches or attaches. The traced
 * program gets no descriptor, mapping or system call from this.
 */
#pragma once

#include <sys/types.h>

#include "collect/launch/environment.h"

/* A zeroed one can be closed. */
struct rt_switch_tap {
	/* The events that have buffers, in sets of one for each CPU. */
	RT_VECTOR(int) outputs;
	/* Those of attached threads. Each thread's write to one set. */
	RT_VECTOR(int) events;
	/* `online` is up to the last CPU that is. */
	size_t cpus, online;
	/* Why there are none: an errno value. */
	int denial;
	/* How much further sets may bring the locked memory to. For the caller to raise. */
	uint64_t most_bytes;
	/* Threads that there was no room for, and the errno value that says why. */
	size_t missed;
	int shortage;
};

/* They take effect in whatever this thread's later children execute. A denial is not an error. */
RT_MUST_CHECK struct rt_error *rt_switch_tap_open(struct rt_switch_tap *tap,
						  const struct rt_agent_settings *agent);

/*
 * Gives the collector the last set, or the denial. It need not be taking greetings yet, unless this
 * `waits` for it to map them.
 */
void rt_switch_tap_send(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent,
			bool waits);

/* After such a wait: closes the last set if the collector has refused it. */
void rt_switch_tap_confirm(struct rt_switch_tap *tap);

/* Opens another set if the next thread needs one, and it can. Send and confirm that. */
RT_MUST_CHECK struct rt_error *rt_switch_tap_grow(struct rt_switch_tap *tap, bool *has_grown);

/* Also a running thread and its later children, for as long as the tap is open. */
RT_MUST_CHECK struct rt_error *rt_switch_tap_add_thread(struct rt_switch_tap *tap, pid_t tid);

/* Tells the collector that all threads have been added, and waits for it to hear that. */
void rt_switch_tap_begin(const struct rt_agent_settings *agent);

void rt_switch_tap_close(struct rt_switch_tap *tap);
