/*
 * A stretch of the agent's own work on a program's thread. Within it no signal handler runs, no
 * hook records, and errno is the agent's to change.
 */
#pragma once

#include <stdint.h>

#include "agent-native/arch/arch.h"

struct rt_section {
	uint64_t signal_mask;
	int saved_errno;
	/* NULL in the first section of all. */
	struct rt_process *counted_in;
};

/* Sections do not nest: rt_local.activity must be RT_IN_PROGRAM. */
void rt_section_enter(struct rt_section *section);
void rt_section_leave(const struct rt_section *section);

/*
 * A section for a hook, which may find a small stack, a misaligned one, and values in the vector
 * registers. It runs on a stack of the agent's. Outside it, a hook calls nothing that has vectors
 * in it, as most of the C library does.
 */
void rt_section_run(rt_work *work, void *context);
