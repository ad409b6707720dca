#include "analyze/pruned_tree.h"

#include "analyze/cutoff.h"

static uint64_t total_at(const void *totals, size_t index)
{
	return (uint64_t)((const rt_time *)totals)[index][RT_NS];
}

static struct rt_pruned_node node_of(const struct rt_tree *tree, uint32_t source, uint32_t parent)
{
	const struct rt_call_path *path = &tree->paths.all.items[source];
	return (struct rt_pruned_node){
		.parent = parent,
		.callee = path->callee,
		.source = source,
		.calls = path->calls,
		.untimed_calls = path->untimed_calls,
		.total = rt_estimate_of(tree->totals.items[source]),
		.self = rt_estimate_of(path->self),
	};
}

static struct rt_error *add_children(const struct rt_tree *tree, uint32_t parent,
				     struct rt_pruned_tree *pruned)
{
	uint32_t child = tree->first_child[pruned->nodes.items[parent].source];
	for (; child && total_at(tree->totals.items, child) >= pruned->cutoff_ns;
	     child = tree->next_sibling[child]) {
		RT_TRY(RT_VECTOR_PUSH(&pruned->nodes, node_of(tree, child, parent)));
		pruned->left_out--;
	}
	struct rt_pruned_node rest = {.parent = parent};
	rt_time total = {0};
	for (; child; child = tree->next_sibling[child]) {
		rest.folded++;
		rest.calls += tree->paths.all.items[child].calls;
		total += tree->totals.items[child];
	}
	rest.total = rt_estimate_of(total);
	return rest.folded ? RT_VECTOR_PUSH(&pruned->nodes, rest) : NULL;
}

struct rt_error *rt_tree_prune(const struct rt_tree *tree, size_t most,
			       struct rt_pruned_tree *pruned)
{
	pruned->paths = pruned->left_out = tree->paths.all.count - 1;
	pruned->cutoff_ns = rt_cutoff(tree->totals.items + 1, pruned->paths, total_at, most);
	RT_TRY(RT_VECTOR_PUSH(&pruned->nodes, node_of(tree, 0, 0)));
	for (uint32_t i = 0; i < pruned->nodes.count; i++) {
		if (!pruned->nodes.items[i].folded)
			RT_TRY(add_children(tree, i, pruned));
	}
	return NULL;
}
