#include "analyze/callers.h"

#include "analyze/patterns.h"

/* A node on the way from a root to the node being visited. */
struct level {
	/* Its path, with recursion cut out: a place in `chains`. */
	uint32_t chain;
	/* The level of the same function's next frame out, or 0. */
	uint32_t outer_namesake;
	/* Its total, less those of the same function's frames within it. */
	rt_time own_total;
};

struct inversion {
	const struct rt_tree *tree;
	struct rt_tree *inverted;
	uint64_t max_depth;
	/* For each function. */
	uint8_t *is_root;
	uint32_t *innermost_level;
	struct rt_call_paths chains;
	RT_VECTOR(struct level) levels;
};

static void inversion_free(struct inversion *inversion)
{
	free(inversion->is_root);
	free(inversion->innermost_level);
	rt_call_paths_free(&inversion->chains);
	rt_vector_free(&inversion->levels);
}

/* The start of `chain` that ends in `function`, or 0. */
static uint32_t find_in_chain(const struct inversion *inversion, uint32_t chain, uint32_t function)
{
	const struct rt_call_path *links = inversion->chains.all.items;
	while (chain && rt_callee_function(links[chain].callee) != function)
		chain = links[chain].parent;
	return chain;
}

static struct rt_error *descend(struct inversion *inversion, const struct rt_tree_tour *tour)
{
	uint32_t callee = inversion->tree->paths.all.items[tour->node].callee;
	uint32_t function = rt_callee_function(callee);
	uint32_t callers = inversion->levels.items[tour->depth - 1].chain;
	struct level level = {
		.outer_namesake = inversion->innermost_level[function],
		.own_total = inversion->tree->totals.items[tour->node],
	};
	if (level.outer_namesake) {
		inversion->levels.items[level.outer_namesake].own_total -= level.own_total;
		level.chain = find_in_chain(inversion, callers, function);
	}
	if (!level.chain)
		level.chain = rt_call_paths_extend(&inversion->chains, callers, callee);
	inversion->innermost_level[function] = tour->depth;
	return level.chain ? RT_VECTOR_PUSH(&inversion->levels, level) : rt_error_no_memory();
}

/* Adds the figures of `node` to its function's root, and to each of the `callers` under that. */
static struct rt_error *credit(struct inversion *inversion, const struct rt_call_path *node,
			       rt_time total, uint32_t callers)
{
	struct rt_tree *inverted = inversion->inverted;
	uint32_t callee = node->callee;
	uint32_t place = 0;
	for (uint64_t depth = 1;; depth++) {
		place = rt_call_paths_extend(&inverted->paths, place, callee);
		if (!place)
			return rt_error_no_memory();
		if (place == inverted->totals.count)
			RT_TRY(RT_VECTOR_PUSH(&inverted->totals, (rt_time){0}));
		inverted->paths.all.items[place].calls += node->calls;
		inverted->paths.all.items[place].untimed_calls += node->untimed_calls;
		inverted->paths.all.items[place].self += node->self;
		inverted->totals.items[place] += total;
		if (!callers || depth == inversion->max_depth)
			return NULL;
		callee = inversion->chains.all.items[callers].callee;
		callers = inversion->chains.all.items[callers].parent;
	}
}

static struct rt_error *ascend(struct inversion *inversion, const struct rt_tree_tour *tour)
{
	const struct rt_call_path *node = &inversion->tree->paths.all.items[tour->node];
	uint32_t function = rt_callee_function(node->callee);
	const struct level *level = &inversion->levels.items[--inversion->levels.count];
	inversion->innermost_level[function] = level->outer_namesake;
	if (!inversion->is_root[function])
		return NULL;
	return credit(inversion, node, level->own_total, level[-1].chain);
}

struct rt_error *rt_tree_invert(const struct rt_tree *tree, const struct rt_trace *trace,
				const char *pattern, uint64_t depth, struct rt_tree *inverted)
{
	size_t function_count = trace->functions.count;
	RT_CLEANUP(inversion_free)
	struct inversion inversion = {
		.tree = tree,
		.inverted = inverted,
		.max_depth = depth,
		.is_root = calloc(function_count, sizeof(uint8_t)),
		.innermost_level = calloc(function_count, sizeof(uint32_t)),
	};
	if (!inversion.is_root || !inversion.innermost_level)
		return rt_error_no_memory();
	if (pattern)
		RT_TRY(rt_mark_functions(trace, pattern, true, inversion.is_root));
	else
		memset(inversion.is_root + 1, true, function_count - 1);
	RT_TRY(rt_call_paths_reset(&inversion.chains));
	RT_TRY(RT_VECTOR_PUSH(&inversion.levels, (struct level){0}));
	RT_TRY(rt_call_paths_reset(&inverted->paths));
	RT_TRY(RT_VECTOR_PUSH(&inverted->totals, tree->totals.items[0]));

	for (struct rt_tree_tour tour = {0}; rt_tree_step(tree, &tour);)
		RT_TRY(tour.leaving ? ascend(&inversion, &tour) : descend(&inversion, &tour));
	return rt_tree_link(inverted, trace);
}
