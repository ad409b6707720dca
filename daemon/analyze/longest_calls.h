/* The longest calls of a selection, found in one pass on all cores and in bounded memory. */
#pragma once

#include "analyze/timeline.h"

struct rt_kept_call {
	struct rt_call call;
	/* Rises as the thread's calls end. A call's caller is the next to end, one level up. */
	uint64_t order;
};

struct rt_longest_calls {
	/* By thread, then by depth, then in order. The callers of each are among them. */
	RT_VECTOR(struct rt_kept_call) calls;
	/* Just those calls are left out whose raw length is below this. */
	uint64_t cutoff_ns;
	/* For each thread of the trace: its calls, kept or not. */
	uint64_t *thread_calls;
};

/* Keeps at most `most` calls. Free the zeroed `longest` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_longest_calls_find(struct rt_selection *selection, size_t most,
						     struct rt_longest_calls *longest);
void rt_longest_calls_free(struct rt_longest_calls *longest);
