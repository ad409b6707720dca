/* What changed between two runs of a program, and which of that is more than noise. */
#pragma once

#include "analyze/diff/matching.h"

/* One function in one run. */
struct rt_run_figures {
	/* RT_NONE if it was not called. */
	uint32_t function;
	uint64_t calls, untimed_calls, samples;
	bool is_muted;
	/* The error is that of the total's correction. */
	double self_ns, total_ns, error_ns;
	double p10_ns, p50_ns, max_ns;
	/* The part of the total in which it was blocked, or stopped by its runtime. */
	double waited_ns;
	/* And the JIT's part, which still holds any preemption within it. */
	double jit_ns;
	/* What its few longest calls took beyond the next, as a hiccup of the machine's would. */
	double outlier_ns;
};

enum rt_verdict {
	RT_VERDICT_SLOWER,
	RT_VERDICT_MORE_CALLS,
	RT_VERDICT_FASTER,
	RT_VERDICT_FEWER_CALLS,
	RT_VERDICT_ADDED,
	RT_VERDICT_REMOVED,
	/* Within the threshold, or the noise. */
	RT_VERDICT_SAME,
};

struct rt_change {
	struct rt_run_figures runs[RT_SIDE_COUNT];
	enum rt_verdict verdict;
};

/* All functions of one run. */
struct rt_run_totals {
	uint64_t calls;
	double ns;
	/* What recording adds to a call. */
	double call_cost_ns;
	/* If preempted time is omitted: the trace's figure, and then those of all threads. */
	double mean_queued_ns;
	/* The first is 0 for a lone thread. */
	double preempted_ns, blocked_ns;
	uint64_t wakeups;
	bool has_one_thread;
};

/* A zeroed one can be filled or freed. */
struct rt_changes {
	struct rt_run_totals totals[RT_SIDE_COUNT];
	/* Regressions first, and then by how far the self time has moved. */
	RT_VECTOR(struct rt_change) functions;
	size_t regressions;
	/* Both runs know when they were preempted, and no figure holds that time. */
	bool omits_preempted;
};

/* A `threshold` of 0.1 lets a function grow by a tenth. Always free `changes`. */
RT_MUST_CHECK struct rt_error *rt_changes_find(struct rt_selection *const selections[RT_SIDE_COUNT],
					       double threshold, struct rt_changes *changes);

void rt_changes_free(struct rt_changes *changes);

static inline bool rt_is_regression(const struct rt_change *change)
{
	return change->verdict == RT_VERDICT_SLOWER || change->verdict == RT_VERDICT_MORE_CALLS;
}
