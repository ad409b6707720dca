/* Lays the tree of a slow call over that of a typical one, and says where they part. */
#pragma once

#include "analyze/slow/slowest.h"
#include "analyze/tree.h"

enum rt_cause_kind {
	/* The function itself took longer, and not its callees. */
	RT_CAUSE_OWN_TIME,
	RT_CAUSE_MORE_CALLS,
	/* The typical call does not make this call at all. */
	RT_CAUSE_NEW_CALL,
};

/* One function's part of the difference, on all its paths. */
struct rt_cause {
	enum rt_cause_kind kind;
	double extra_ns;
	uint64_t calls, typical_calls;
	/* Its path with the largest part, and the deepest one under it that holds half of that. */
	uint32_t node, hottest;
	/* For RT_CAUSE_OWN_TIME: the time may as well be that of untimed calls that it made. */
	bool has_untimed_callees;
	/* If most of its own time passed at once, as soon as a callee had ended: that node. Else 0.
	 */
	uint32_t after;
};

/* Time between two events. */
struct rt_stretch {
	double ns;
	uint32_t node, after;
};

enum {
	/* The node of the calls themselves. */
	RT_CONTRAST_ROOT = 1
};

/* A zeroed one can be built or freed. */
struct rt_contrast {
	/* Both have the same nodes. Only `slow` is linked, with the largest extra time first. */
	struct rt_tree slow, typical;
	/* For each node: the difference of its totals. */
	RT_VECTOR(rt_time) extra;
	/* The slow call's. */
	struct rt_stretch longest;
	/* If it is async: the slices of its callees that it was suspended for. */
	struct rt_running awaited;
	/* The few that matter, largest first. No time is in two of them. */
	RT_VECTOR(struct rt_cause) causes;
};

/*
 * Without a typical call, that tree is all zeros. The trees end after `depth` levels, unless that
 * is 0. Free `contrast` even after a failure.
 */
RT_MUST_CHECK struct rt_error *rt_contrast_build(struct rt_selection *selection,
						 const struct rt_slow_call *slow, uint64_t depth,
						 struct rt_contrast *contrast);

void rt_contrast_free(struct rt_contrast *contrast);
