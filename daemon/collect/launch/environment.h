/* The variables that bring an agent into a program, and tell it where its collector is. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

/* See RT_SETTINGS_VARIABLE. */
struct rt_agent_settings {
	const char *socket_name;
	uint64_t ticket, ring_bytes;
	uint32_t collector_uid;
	bool waits, cycle_counter;
	/* Neither context switches nor the runtime's pauses are to be recorded. */
	bool no_waits;
	/* The process whose child is patched by default, or 0. */
	int launcher;
	/* With that, unless 0: the file that is patched by default in any process. */
	uint64_t named_device, named_inode;
	/* From rt_count_vetted_filters(). */
	unsigned vetted_filters;
	/* See RT_CHOICE_VARIABLE. */
	const char *choice;
};

/* The value of RT_SETTINGS_VARIABLE. */
struct rt_settings_text {
	char text[256];
};
struct rt_settings_text rt_agent_settings_text(const struct rt_agent_settings *settings);

/* "NAME=value" strings. */
struct rt_environment {
	RT_VECTOR(char *) variables;
};

/* Whether the kernel keeps its own time by the cycle counter, and so trusts it on every core. */
bool rt_cycle_counter_is_trusted(void);

/* Lists, such as LD_PRELOAD, keep what this process's environment has in them. */
RT_MUST_CHECK struct rt_error *rt_environment_make(const struct rt_agent_settings *settings,
						   struct rt_environment *out);
void rt_environment_free(struct rt_environment *environment);
