/*
 * Keeps the cost of tracing one process within a share of its CPU time. The cost is the number of
 * events times what the agent has measured one to take. For the thread that drains the process.
 */
#pragma once

#include <time.h>

#include "collect/drain.h"

struct rt_budget {
	double share;
	clockid_t cpu_clock;
	/* The CPU time at the last check, and when the load was last cleared. */
	uint64_t checked_ns, cleared_ns;
	/* What has been spent beyond the share. Up to a limit, savings make it negative. */
	double debt_ns;
	/* Muted calls cannot be counted, so they are taken to keep step with those that can. */
	double muted_for_each_call;
};

/* Starts to count the load of `process`, if the user has set a budget. The caller frees that. */
RT_MUST_CHECK struct rt_error *rt_budget_begin(struct rt_budget *budget,
					       struct rt_process_state *process, pid_t pid);

/* After each round: mutes functions if too much has been spent. Does nothing with no budget. */
RT_MUST_CHECK struct rt_error *rt_budget_keep(struct rt_budget *budget, struct rt_drainer *drainer);
