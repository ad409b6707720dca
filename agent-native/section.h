/*
 * A stretch of the agent's own work on a program's thread. Within it no signal handler runs, no
 * hook records, and errno is the agent's to change.
 */
#pragma once

#include <stdint.h>

struct rt_section {
	uint64_t signal_mask;
	int saved_errno;
	/* NULL in the first section of all. */
	struct rt_process *counted_in;
};

/* Sections do not nest: rt_local.activity must be RT_IN_PROGRAM. */
void rt_section_enter(struct rt_section *section);
void rt_section_leave(const struct rt_section *section);
