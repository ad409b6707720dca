/* The part of `report --by process` that needs no calls: the time of each program. */
#pragma once

#include "analyze/programs.h"
#include "base/json_writer.h"

/* The first `top` programs, or all for 0; and then the costliest single processes. */
RT_MUST_CHECK struct rt_error *rt_print_program_times(const struct rt_trace *trace,
						      const struct rt_programs *programs,
						      uint64_t top);

/* The field "programs". */
void rt_json_program_times(struct rt_json *json, const struct rt_trace *trace,
			   const struct rt_programs *programs);
