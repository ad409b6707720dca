/* Sums a trace's processes, with hooks or without, by the program that they ran. */
#pragma once

#include "analyze/selection.h"

struct rt_program_sums {
	const char *executable;
	/* Places in the trace, the one with the most CPU time first. */
	const uint32_t *processes;
	size_t process_count;
	/* The second is how long each lived, waits included. */
	uint64_t cpu_ns, wall_ns;
	/* Some were killed or still ran, and so took at least this much. */
	bool cpu_is_partial;
};

/* A zeroed one can be filled or freed. */
struct rt_programs {
	/* Most CPU time first. */
	RT_VECTOR(struct rt_program_sums) all;
	RT_VECTOR(uint32_t) processes;
};

/* A process that lived in the filter's time range counts whole. Always free `programs`. */
RT_MUST_CHECK struct rt_error *rt_programs_sum(const struct rt_selection *selection,
					       struct rt_programs *programs);
void rt_programs_free(struct rt_programs *programs);

/* Since the start of the trace. One that was not seen to end, ends with the trace. */
uint64_t rt_process_start_ns(const struct rt_trace *trace, const struct rt_trace_process *process);
uint64_t rt_process_end_ns(const struct rt_trace *trace, const struct rt_trace_process *process);
