/* When a process began and ended, and the CPU time that it took. */
#pragma once

#include <sys/types.h>

#include "proto/ring.h"
#include "proto/trace.pb-c.h"

/* Zero it, and set the first two fields. */
struct rt_life {
	uint64_t start_ns;
	/* This much of the CPU clock belongs to programs before an exec, or came before an attach.
	 */
	uint64_t inherited_cpu_ns;

	/* Its end once that is known, and the latest reading of its CPU clock. */
	struct rt_usage last;
	Rt__CpuTime cpu_time;
	bool has_ended;
	/* It had not said that it would. */
	bool has_died;
	Rt__EndCause cause;
};

/* Reads the CPU clock, unless the process has been reaped. */
void rt_life_sample(struct rt_life *life, pid_t pid, int pidfd);

/* What the agent left in `ring` goes before `cause` and `seen`, which are the collector's view. */
void rt_life_end(struct rt_life *life, const struct rt_ring_header *ring, Rt__EndCause cause,
		 struct rt_usage seen);

void rt_life_describe(const struct rt_life *life, Rt__Row *row);
