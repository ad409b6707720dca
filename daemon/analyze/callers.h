/* Inverts a call tree: the roots are functions, and a node's children are its callers. */
#pragma once

#include "analyze/tree.h"

/*
 * Every node holds the calls and times of its root's function, as far as they came by that chain
 * of callers. Recursion is cut out of the chains, so a caller appears in one at most once, and time
 * goes to the innermost call of the root's function.
 *
 * The roots are the functions that match `pattern`, or all if it is NULL. Chains end after `depth`
 * nodes, unless that is 0. Free `inverted` even after a failure.
 */
RT_MUST_CHECK struct rt_error *rt_tree_invert(const struct rt_tree *tree,
					      const struct rt_trace *trace, const char *pattern,
					      uint64_t depth, struct rt_tree *inverted);
