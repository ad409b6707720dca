/* What `slow` has found of one call, and its two ways to print that. */
#pragma once

#include "analyze/slow/contrast.h"
#include "analyze/slow/meanwhile.h"
#include "cli/reading/reading.h"
#include "cli/reading/splits.h"

struct rt_slow_answer {
	const struct rt_selection *selection;
	const struct rt_screen *screen;
	const struct rt_slowest *slowest;
	/* One of its calls. */
	const struct rt_slow_call *slow;
	struct rt_contrast contrast;
	struct rt_meanwhile meanwhile;
};

/* The first call is led by the verdict, and the first of each function by its histogram. */
RT_MUST_CHECK struct rt_error *rt_print_slow_call(const struct rt_slow_answer *answer);

/* The field "functions", and an element of "slowest". */
void rt_json_slow_functions(struct rt_json *json, const struct rt_selection *selection,
			    const struct rt_slowest *slowest);
RT_MUST_CHECK struct rt_error *rt_json_slow_call(struct rt_json *json,
						 const struct rt_slow_answer *answer);

static inline struct rt_period rt_period_of_call(const struct rt_trace *trace,
						 const struct rt_found_call *call)
{
	return (struct rt_period){call->thread, rt_found_start_ns(trace, call),
				  rt_found_end_ns(trace, call)};
}

static inline bool rt_is_await(const struct rt_trace *trace, const struct rt_tree *tree,
			       uint32_t node)
{
	return trace->functions.items[rt_callee_function(tree->paths.all.items[node].callee)]
		       .async_kind == RT__ASYNC_KIND__ASYNC_AWAIT;
}

static inline bool rt_is_first_of_function(const struct rt_slowest *slowest,
					   const struct rt_slow_call *slow)
{
	const struct rt_slow_call *first = slowest->calls.items;
	while (first->row != slow->row)
		first++;
	return first == slow;
}
