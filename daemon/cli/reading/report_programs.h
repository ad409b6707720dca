/* The part of `report --by process` that needs no calls: the time of each program. */
#pragma once

#include "analyze/steps.h"
#include "base/json_writer.h"

/* The first `top` programs, or all for 0; the costliest processes; and the longest steps. */
RT_MUST_CHECK struct rt_error *rt_print_program_times(const struct rt_trace *trace,
						      const struct rt_programs *programs,
						      uint64_t top);

/* The fields "programs", "elapsed_ns" and "steps". */
RT_MUST_CHECK struct rt_error *rt_json_program_times(struct rt_json *json,
						     const struct rt_trace *trace,
						     const struct rt_programs *programs);
