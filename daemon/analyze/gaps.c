#include "analyze/gaps.h"

#include "base/order.h"

static int compare_gaps(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_timed_gap *a = left;
	const struct rt_timed_gap *b = right;
	return RT_COMPARE(a->start_ns, b->start_ns) ?: RT_COMPARE(a->gap, b->gap);
}

struct rt_error *rt_gaps_list(const struct rt_selection *selection, rt_timed_gaps *gaps)
{
	const struct rt_trace *trace = selection->trace;
	RT_VECTOR_EACH (gap, &trace->gaps) {
		/* A gap with no time goes last. */
		struct rt_timed_gap timed = {gap, trace->duration_ns, 0};
		if (gap->process != RT_NONE && gap->start_ticks) {
			const struct rt_trace_process *process =
				&trace->processes.items[gap->process];
			timed.start_ns = rt_trace_time(trace, process, gap->start_ticks);
			timed.duration_ns =
				rt_trace_time(trace, process, gap->end_ticks) - timed.start_ns;
		}
		if (rt_selection_has_gap(selection, gap))
			RT_TRY(RT_VECTOR_PUSH(gaps, timed));
	}
	RT_VECTOR_SORT(gaps, compare_gaps, NULL);
	return NULL;
}
