/*
 * Divides the elapsed time of a build among its steps. A step is a process while none of its
 * children runs, as a parent mostly waits for those. Steps that run together share the time.
 */
#pragma once

#include "analyze/programs.h"

struct rt_step {
	uint32_t process;
	/* Its share of the elapsed time, and the part of that in which it was the only step. */
	double share_ns, alone_ns;
};

/* A zeroed one can be filled or freed. */
struct rt_steps {
	/* The largest share first. */
	RT_VECTOR(struct rt_step) all;
	/* The time in which any process ran, which the shares add up to; and the steps' lengths. */
	double elapsed_ns, busy_ns;
};

/* Always free `steps`. */
RT_MUST_CHECK struct rt_error *rt_steps_weigh(const struct rt_trace *trace,
					      const struct rt_programs *programs,
					      struct rt_steps *steps);
void rt_steps_free(struct rt_steps *steps);
