/* The stacks that --stack stored, merged from the innermost frame outwards. */
#pragma once

#include "analyze/tree.h"

/*
 * A root's `callee` is a function that matches `pattern`, or any if that is NULL. That of another
 * node is a place in the trace's frames. Nodes have calls, and no times. `depth` is 0 for no limit.
 * Free `tree` even after a failure.
 */
RT_MUST_CHECK struct rt_error *rt_call_sites_build(struct rt_selection *selection,
						   const char *pattern, uint64_t depth,
						   struct rt_tree *tree);
