/* What `info` says of when processes ran, how they ended, and the CPU time that they took. */
#pragma once

#include "analyze/census.h"
#include "base/json_writer.h"

/* The rest of a line. */
void rt_print_life(const struct rt_trace *trace, const struct rt_trace_process *process);
void rt_json_life(struct rt_json *json, const struct rt_trace *trace,
		  const struct rt_trace_process *process);

/* A line for each program that the selected processes ran. */
RT_MUST_CHECK struct rt_error *rt_print_programs(const struct rt_selection *selection,
						 const struct rt_census *census);
