/* A call tree cut down to its heaviest paths, with every total as it was. */
#pragma once

#include "analyze/tree.h"

struct rt_pruned_node {
	uint32_t parent, callee;
	/* If not 0, the node stands for this many children of its parent, and all below them. */
	uint32_t folded;
	/* Its place in the whole tree. */
	uint32_t source;
	uint64_t calls, untimed_calls;
	struct rt_estimate total, self;
};

struct rt_pruned_tree {
	/* Level by level, with siblings together and heaviest first. Node 0 is above the roots. */
	RT_VECTOR(struct rt_pruned_node) nodes;
	/* Just those paths are left out whose total is below this. */
	uint64_t cutoff_ns;
	uint64_t paths, left_out;
};

/* Keeps at most `most` paths. Free the nodes of the zeroed `pruned` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_tree_prune(const struct rt_tree *tree, size_t most,
					     struct rt_pruned_tree *pruned);
