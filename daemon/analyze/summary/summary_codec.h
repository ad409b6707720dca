/* The `functions` and `paths` columns of a Summary. docs/trace-format.md gives their layout. */
#pragma once

#include "analyze/call_paths.h"
#include "analyze/tallies.h"

/* One process's sums, by its own function ids. A zeroed one can be freed or decoded into. */
struct rt_summary {
	struct rt_tallies functions;
	struct rt_call_paths paths;
};

void rt_summary_free(struct rt_summary *summary);

/* Fills in the two columns, which the caller frees even after a failure, and what they need. */
RT_MUST_CHECK struct rt_error *rt_summary_encode(const struct rt_summary *summary,
						 Rt__Summary *out);

/*
 * Replaces what `out` held with the summary of `process`, which must have one. The paths come in
 * depth-first order, and have no hash table.
 */
RT_MUST_CHECK struct rt_error *rt_summary_decode(struct rt_decoder *decoder,
						 const struct rt_trace_process *process,
						 struct rt_summary *out);
