#include "cli/reading/outline.h"

#include <string.h>

#include "base/units.h"
#include "cli/reading/cells.h"

enum {
	/* In a tree that must be folded, less than one part in this many is not worth a line. */
	LEAST_PARTS = 1000
};

static bool is_first(const struct rt_tree *tree, uint32_t node)
{
	return tree->first_child[tree->paths.all.items[node].parent] == node;
}

struct rt_error *rt_outline_fold(struct rt_outline *outline, const rt_time *weights, size_t lines)
{
	const struct rt_tree *tree = outline->tree;
	outline->may_shorten = true;
	if (tree->paths.all.count - 1 <= lines)
		return NULL;
	outline->shown = calloc(tree->paths.all.count, sizeof(*outline->shown));
	if (!outline->shown)
		return rt_error_no_memory();

	/* The first hidden node of each row of siblings whose parent is shown. */
	RT_CLEANUP(rt_vector_free) RT_VECTOR(uint32_t) edge = {0};
	RT_TRY(RT_VECTOR_PUSH(&edge, tree->first_child[0]));
	for (size_t used = 0; edge.count;) {
		uint32_t *heaviest = edge.items;
		RT_VECTOR_EACH (each, &edge) {
			if (weights[*each][RT_NS] > weights[*heaviest][RT_NS])
				heaviest = each;
		}
		uint32_t node = *heaviest, next = tree->next_sibling[node];
		bool is_tiny = weights[node][RT_NS] * LEAST_PARTS < weights[0][RT_NS];
		/* A later sibling takes the line of the rest, which then needs another. */
		used += is_first(tree, node) + !!next;
		if (tree->paths.all.items[node].parent + !is_first(tree, node) &&
		    (used > lines || is_tiny))
			break;
		outline->shown[node] = true;
		*heaviest = next ?: edge.items[--edge.count];
		if (tree->first_child[node])
			RT_TRY(RT_VECTOR_PUSH(&edge, tree->first_child[node]));
	}
	return NULL;
}

void rt_outline_free(struct rt_outline *outline)
{
	free(outline->shown);
}

bool rt_outline_hides(const struct rt_outline *outline, uint32_t node)
{
	return node && outline->shown && !outline->shown[node];
}

bool rt_outline_next(struct rt_outline *outline)
{
	const struct rt_tree *tree = outline->tree;
	struct rt_tree_tour *at = &outline->at;
	if (outline->is_rest) {
		while (tree->next_sibling[at->node])
			at->node = tree->next_sibling[at->node];
	}
	at->leaving = outline->is_rest || rt_outline_hides(outline, tree->first_child[at->node]);
	do {
		if (ferror(stdout) || !rt_tree_step(tree, at))
			return false;
	} while (at->leaving);
	outline->is_rest = rt_outline_hides(outline, at->node) && tree->next_sibling[at->node];
	if (at->depth <= RT_MAX_INDENT)
		outline->continues[at->depth] = tree->next_sibling[at->node] && !outline->is_rest;
	return true;
}

struct rt_outline_figures rt_outline_figures(const struct rt_outline *outline,
					     const struct rt_tree *tree)
{
	struct rt_outline_figures sums = {0};
	for (uint32_t node = outline->at.node; node;
	     node = outline->is_rest ? outline->tree->next_sibling[node] : 0) {
		sums.total += tree->totals.items[node];
		sums.self += tree->paths.all.items[node].self;
		sums.calls += tree->paths.all.items[node].calls;
		sums.untimed_calls += tree->paths.all.items[node].untimed_calls;
		sums.nodes++;
	}
	return sums;
}

void rt_outline_print_branch(const struct rt_outline *outline)
{
	uint32_t depth = outline->at.depth;
	char guides[(RT_MAX_INDENT + 1) * sizeof("│ ")];
	char *end = stpcpy(guides, "  ");
	for (uint32_t level = 2; level < depth && level <= RT_MAX_INDENT; level++)
		end = outline->continues[level] ? stpcpy(end, "│ ") : stpcpy(end, "  ");
	fwrite(guides, 1, (size_t)(end - guides), stdout);
	if (depth > RT_MAX_INDENT)
		printf("[%u] ", depth);
	else if (depth > 1)
		fputs(outline->continues[depth] ? "├ " : "└ ", stdout);
}

void rt_outline_print_function(const struct rt_outline *outline,
			       const struct rt_selection *selection)
{
	const struct rt_tree *tree = outline->tree;
	rt_outline_print_branch(outline);
	if (outline->is_rest) {
		printf("... %s more\n",
		       rt_format_count(rt_outline_figures(outline, tree).nodes).text);
		return;
	}
	uint32_t callee = tree->paths.all.items[outline->at.node].callee;
	(outline->may_shorten ? rt_write_short_function : rt_write_function)(
		stdout, selection->trace, rt_callee_function(callee));
	if (selection->marks[rt_callee_function(callee)] & RT_MARK_MUTED)
		fputs("  [muted]", stdout);
	if (tree->paths.all.items[outline->at.node].untimed_calls)
		fputs("  [untimed]", stdout);
	if (rt_callee_inlined(callee))
		fputs("  [inlined]", stdout);
	puts(rt_outline_hides(outline, tree->first_child[outline->at.node]) ? " ..." : "");
}
