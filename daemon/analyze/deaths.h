/* The processes that died without exiting, and where each of their threads stood. */
#pragma once

#include "analyze/selection.h"

struct rt_last_stand {
	uint32_t thread;
	/* Of its last event, and of an entry some tens of calls before. 0 if no event was saved. */
	uint64_t last_ns, recent_ns;
	/* If its last events were an exception's way out of the innermost frames. Else NULL. */
	const char *exception;
	/* Innermost first. Never empty. */
	RT_VECTOR(uint32_t) functions;
};

struct rt_death {
	uint32_t process;
	/* 0 if it is not known. */
	int signal;
	/* The one with the latest event first. */
	RT_VECTOR(struct rt_last_stand) threads;
};

typedef RT_VECTOR(struct rt_death) rt_deaths;

/* Known of the command, and of each process with calls. In those a raw exit looks the same. */
bool rt_process_has_died(const struct rt_trace *trace, const struct rt_trace_process *process);

/* Those before its end. It must have been verified, for no damaged block. Always free `deaths`. */
RT_MUST_CHECK struct rt_error *rt_deaths_find(struct rt_selection *selection, rt_deaths *deaths);
void rt_deaths_free(rt_deaths *deaths);
