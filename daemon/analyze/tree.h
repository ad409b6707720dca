/* The merged call tree: a node for each call path. Nothing here recurses, so depth is free. */
#pragma once

#include "analyze/call_paths.h"

/* Node 0 is above the roots. A zeroed tree can be built or freed. */
struct rt_tree {
	/* The nodes. Their times are settled, and their hash table is gone. */
	struct rt_call_paths paths;
	/* For each node. */
	RT_VECTOR(rt_time) totals;
	/* For each node, or 0. Siblings are in order of total time. */
	uint32_t *first_child, *next_sibling;
};

enum rt_tree_identity {
	/* Inlined copies are apart from real calls. */
	RT_TREE_BY_CALLEE,
	/* All that has one name is one. */
	RT_TREE_BY_NAME,
	/* As by callee, under a root for each thread, whose `callee` is the thread. */
	RT_TREE_BY_THREAD,
};

/* A node's total is its self time and its children's totals. Free `tree` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_tree_build(struct rt_selection *selection,
					     enum rt_tree_identity identity, struct rt_tree *tree);

/* Settles the self times of a tree whose paths are filled, and fills its totals. */
RT_MUST_CHECK struct rt_error *rt_tree_sum(struct rt_tree *tree);

/* Finishes a tree whose paths and totals are filled. `trace` is NULL if it is not of functions. */
RT_MUST_CHECK struct rt_error *rt_tree_link(struct rt_tree *tree, const struct rt_trace *trace);

void rt_tree_free(struct rt_tree *tree);

/* A place in a depth-first tour that meets each node twice. Start with a zeroed one. */
struct rt_tree_tour {
	uint32_t node;
	/* 1 for a root. */
	uint32_t depth;
	bool leaving;
};

/* Moves on, or returns false at the end. */
bool rt_tree_step(const struct rt_tree *tree, struct rt_tree_tour *tour);
