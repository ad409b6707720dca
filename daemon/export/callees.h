/* From a callee to what the trace knows of it. */
#pragma once

#include "analyze/walker.h"

/* Every callee is below this. */
static inline size_t rt_callee_count(const struct rt_trace *trace)
{
	return 2 * trace->functions.count;
}

static inline const struct rt_trace_function *rt_function_of(const struct rt_trace *trace,
							     uint32_t callee)
{
	return &trace->functions.items[rt_callee_function(callee)];
}

static inline const struct rt_trace_module *rt_module_of(const struct rt_trace *trace,
							 uint32_t callee)
{
	return &trace->modules.items[rt_function_of(trace, callee)->module];
}

/* Its source file, or its module if that is not known. */
static inline const char *rt_source_of(const struct rt_trace *trace, uint32_t callee)
{
	const char *file = rt_function_of(trace, callee)->file;
	return *file ? file : rt_module_of(trace, callee)->path;
}
