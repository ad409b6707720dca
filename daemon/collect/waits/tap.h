/*
 * Opens the events of proto/switches.h, in the process that launches or attaches. The traced
 * program gets no descriptor, mapping or system call from this.
 */
#pragma once

#include <sys/types.h>

#include "collect/launch/environment.h"

/* A zeroed one can be closed. */
struct rt_switch_tap {
	/* One for each CPU, and then those of attached threads, which write to the same buffers. */
	RT_VECTOR(int) events;
	RT_VECTOR(void *) buffers;
	/* Up to the last CPU that is. */
	size_t online;
	/* Why there are none: an errno value. */
	int denial;
};

/* They take effect in whatever this thread's later children execute. A denial is not an error. */
RT_MUST_CHECK struct rt_error *rt_switch_tap_open(struct rt_switch_tap *tap,
						  const struct rt_agent_settings *agent);

/* Also a running thread and its later children, for as long as the tap is open. */
RT_MUST_CHECK struct rt_error *rt_switch_tap_add_thread(struct rt_switch_tap *tap, pid_t tid);

/* Gives the collector the buffers, or the denial. It need not be taking greetings yet. */
void rt_switch_tap_send(const struct rt_switch_tap *tap, const struct rt_agent_settings *agent);

void rt_switch_tap_close(struct rt_switch_tap *tap);
