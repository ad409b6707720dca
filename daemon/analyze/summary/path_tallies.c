#include "analyze/summary/path_tallies.h"

static struct rt_tally *group_of(const struct rt_function_groups *groups,
				 struct rt_tally *functions, const struct rt_call_path *path)
{
	uint32_t function = rt_callee_function(path->callee);
	return groups ? &groups->tallies[groups->group_of[function]] : &functions[function];
}

struct rt_error *rt_tally_paths(const struct rt_call_paths *paths,
				const struct rt_function_groups *groups, struct rt_tally *functions)
{
	const struct rt_call_path *all = paths->all.items;
	const size_t count = paths->all.count;
	RT_CLEANUP(rt_free) uint32_t *order = rt_call_paths_depth_first(paths);
	RT_CLEANUP(rt_free) rt_time *totals = calloc(count, sizeof(*totals));
	if (!order || !totals)
		return rt_error_no_memory();
	for (size_t i = count - 1; i > 0; i--) {
		totals[i] += all[i].self;
		totals[all[i].parent] += totals[i];
	}
	for (size_t i = 1; i < count; i++) {
		const struct rt_call_path *path = &all[order[i]];
		struct rt_tally *tally = &functions[rt_callee_function(path->callee)];
		struct rt_tally *group = group_of(groups, functions, path);
		tally->seen_without_call = true;
		tally->calls[rt_callee_inlined(path->callee)] += path->calls;
		tally->self += path->self;
		if (!groups || group != group_of(groups, functions, &all[path->parent]))
			tally->untimed += path->untimed_calls;
		if (!group->open++)
			tally->total += totals[order[i]];
		const struct rt_call_path *next_parent =
			i + 1 < count ? &all[all[order[i + 1]].parent] : all;
		for (; path != next_parent; path = &all[path->parent])
			group_of(groups, functions, path)->open--;
	}
	return NULL;
}
