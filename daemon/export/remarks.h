/* What a timeline shows beside its calls: gaps, muted functions, and processes with no calls. */
#pragma once

#include "analyze/selection.h"

struct rt_remark {
	/* Or RT_NONE. */
	uint32_t process;
	/* Since the start of the trace. */
	uint64_t start_ns, duration_ns;
	/* One word, which is no call's category. */
	const char *category;
	/* Not yet escaped. */
	char *text;
};

typedef RT_VECTOR(struct rt_remark) rt_remarks;

/* The selection must have been walked. Free the zeroed `remarks` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_remarks_list(const struct rt_selection *selection,
					       rt_remarks *remarks);
/* The same, but only those without which the calls would mislead. */
RT_MUST_CHECK struct rt_error *rt_caveats_list(const struct rt_selection *selection,
					       rt_remarks *remarks);
void rt_remarks_free(rt_remarks *remarks);
