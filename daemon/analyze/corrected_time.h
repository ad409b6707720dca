/* Time with the tracer's own cost taken out, and how far off that correction may be. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "trace/trace.h"

/* Two lanes, so that one addition sums both. The time can be negative until it is settled. */
typedef double rt_time __attribute__((vector_size(16)));

enum {
	RT_NS,
	RT_ERROR_NS,
};

/* A figure to show. */
struct rt_estimate {
	uint64_t ns;
	/* It is smaller than the error of its correction. */
	bool below_error;
	/* That error, if the figure is a sum. */
	float error_ns;
};

/*
 * The corrected length of `ticks` in which `events` were recorded, `untimed` of them without
 * reading the clock. It is a multiple of 1/1024 ns, so sums are exact for hours, and do not depend
 * on which core took which block.
 */
rt_time rt_correct(const struct rt_trace_process *process, double ticks, double events,
		   double untimed);

/* Rounds a finished sum, and clamps it at zero. */
rt_time rt_settle(rt_time sum);

struct rt_estimate rt_estimate_of(rt_time sum);
