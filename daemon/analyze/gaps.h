/* Where in time a selection lacks events. */
#pragma once

#include "analyze/selection.h"

struct rt_timed_gap {
	const struct rt_trace_gap *gap;
	/* Since the start of the trace. A gap whose time is not known is at its end. */
	uint64_t start_ns, duration_ns;
};

typedef RT_VECTOR(struct rt_timed_gap) rt_timed_gaps;

/* In time order. Damage is among them once the selection has been walked. Free `gaps`. */
RT_MUST_CHECK struct rt_error *rt_gaps_list(const struct rt_selection *selection,
					    rt_timed_gaps *gaps);
