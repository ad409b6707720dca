/* Lays a tree out as lines of text, and folds its smallest parts until it fits. */
#pragma once

#include "analyze/tree.h"
#include "cli/reading/cells.h"
#include "cli/reading/reading.h"

/* Zero it, set `tree`, and perhaps fold it. */
struct rt_outline {
	const struct rt_tree *tree;
	/* For each node; NULL if all are. */
	bool *shown;
	/* Long names, once it has been asked to fold. */
	bool may_shorten;

	/* The current line. If `is_rest`, it stands for this node and its later siblings. */
	struct rt_tree_tour at;
	bool is_rest;
	/* For each depth: whether a line for a sibling is to come. */
	bool continues[RT_MAX_INDENT + 1];
};

/* `weights` has one for each node, and falls along each row of siblings. */
RT_MUST_CHECK struct rt_error *rt_outline_fold(struct rt_outline *outline, const rt_time *weights,
					       size_t lines);
void rt_outline_free(struct rt_outline *outline);

/* Whether a node has no line of its own. */
bool rt_outline_hides(const struct rt_outline *outline, uint32_t node);

/* Moves to the next line. False at the end, and once stdout has failed. */
bool rt_outline_next(struct rt_outline *outline);

/* The sums over the nodes that the line stands for, in this or a tree with the same nodes. */
struct rt_outline_figures {
	rt_time total, self;
	uint64_t calls, untimed_calls, nodes;
};

struct rt_outline_figures rt_outline_figures(const struct rt_outline *outline,
					     const struct rt_tree *tree);

/* Prints two spaces and the line's guides. */
void rt_outline_print_branch(const struct rt_outline *outline);

/* Prints those, the function with its marks, and the end of the line. */
void rt_outline_print_function(const struct rt_outline *outline,
			       const struct rt_selection *selection);
