#include "analyze/slow/meanwhile.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/order.h"

static struct rt_error *build_tree(const struct rt_selection *selection,
				   const struct rt_found_call *call, struct rt_tree *tree)
{
	struct rt_filter filter = {
		.only = selection->filter.only,
		.skip = selection->filter.skip,
		.pids = selection->filter.pids,
		.no_inlined = selection->filter.no_inlined,
		.from_ns = rt_found_start_ns(selection->trace, call),
	};
	filter.until_ns = MAX(rt_found_end_ns(selection->trace, call), filter.from_ns + 1);
	RT_CLEANUP(rt_selection_free) struct rt_selection during = {0};
	RT_TRY(rt_select(selection->trace, &filter, &during));
	size_t kept = 0;
	RT_VECTOR_EACH (piece, &during.pieces) {
		if (piece->block->thread != call->thread)
			during.pieces.items[kept++] = *piece;
	}
	during.pieces.count = kept;
	return rt_tree_build(&during, RT_TREE_BY_THREAD, tree);
}

/* `root` is a thread's node, which has a child. */
static struct rt_bystander bystander_at(const struct rt_tree *tree, uint32_t root)
{
	struct rt_bystander bystander = {tree->paths.all.items[root].callee, root, .node = root};
	const rt_time *totals = tree->totals.items;
	for (uint32_t child;
	     (child = tree->first_child[bystander.node]) &&
	     (bystander.node == root || 2 * totals[child][RT_NS] > totals[root][RT_NS]);) {
		bystander.node = child;
		bystander.likeness =
			rt_map_mix(bystander.likeness, tree->paths.all.items[child].callee);
	}
	return bystander;
}

static int compare_bystanders(const void *left, const void *right, void *context)
{
	const rt_time *totals = context;
	const struct rt_bystander *a = left, *b = right;
	if (a->alike > 1 && a->alike == b->alike && a->likeness != b->likeness)
		return RT_COMPARE(a->likeness, b->likeness);
	return RT_COMPARE(a->alike, b->alike)
		       ?: RT_COMPARE(totals[b->node][RT_NS], totals[a->node][RT_NS])
		       ?: RT_COMPARE(a->thread, b->thread);
}

static struct rt_error *group_alike(struct rt_meanwhile *meanwhile)
{
	RT_CLEANUP(rt_map_free) struct rt_map counts = {0};
	RT_VECTOR_EACH (bystander, &meanwhile->threads) {
		uint64_t *count = rt_map_at(&counts, bystander->likeness);
		if (!count)
			return rt_error_no_memory();
		++*count;
	}
	RT_VECTOR_EACH (bystander, &meanwhile->threads) {
		const uint64_t *count = rt_map_find(&counts, bystander->likeness);
		bystander->alike = count ? (uint32_t)*count : 1;
	}
	RT_VECTOR_SORT(&meanwhile->threads, compare_bystanders, meanwhile->tree.totals.items);
	return NULL;
}

struct rt_error *rt_meanwhile_build(const struct rt_selection *selection,
				    const struct rt_found_call *call,
				    struct rt_meanwhile *meanwhile)
{
	const struct rt_tree *tree = &meanwhile->tree;
	RT_TRY(build_tree(selection, call, &meanwhile->tree));
	uint64_t calls = 0;
	for (struct rt_tree_tour tour = {0}; rt_tree_step(tree, &tour);) {
		if (!tour.leaving) {
			calls += tree->paths.all.items[tour.node].calls;
		} else if (tour.depth == 1 && tree->first_child[tour.node]) {
			struct rt_bystander bystander = bystander_at(tree, tour.node);
			bystander.calls = calls;
			calls = 0;
			RT_TRY(RT_VECTOR_PUSH(&meanwhile->threads, bystander));
		}
	}
	return group_alike(meanwhile);
}

void rt_meanwhile_free(struct rt_meanwhile *meanwhile)
{
	rt_tree_free(&meanwhile->tree);
	rt_vector_free(&meanwhile->threads);
}
