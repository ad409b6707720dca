/* The registers and stacks of a process's threads, copied in one short pause. */
#pragma once

#include "instrument/target.h"
#include "symbols/unwinder.h"

struct rt_thread_copy {
	pid_t tid;
	/* Why there is no copy, or NULL. A static string. */
	const char *problem;
	struct rt_registers registers;
	/* The one that it was in, or -1. */
	long system_call;
	/* The inner part of its stack, which lay at `address`. The caller frees it. */
	uint8_t *bytes;
	uint64_t address;
	size_t size;
};

typedef RT_VECTOR(struct rt_thread_copy) rt_snapshot;

/*
 * Fills in the threads, which have only their ids. A system call that the pause broke into starts
 * again. It is an error if ptrace is denied for them all.
 */
RT_MUST_CHECK struct rt_error *rt_snapshot_take(const struct rt_target *target,
						rt_snapshot *threads);
