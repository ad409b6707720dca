#include "analyze/call_paths.h"

enum {
	FIRST_SLOT_BITS = 10,
	/* Up to this size a table stays sparse, so that most paths are in their first slot. */
	SPARSE_SLOT_BITS = 18,
	SLOTS_FOR_EACH_SPARSE_PATH = 16,
};

void rt_call_paths_free(struct rt_call_paths *paths)
{
	rt_vector_free(&paths->all);
	free(paths->slots);
	paths->slots = NULL;
}

/* The slot of a path, or the free one where it would go. */
static uint32_t *probe(const struct rt_call_paths *paths, uint32_t parent, uint32_t callee)
{
	size_t mask = ((size_t)1 << paths->slot_bits) - 1;
	for (size_t at = rt_call_paths_home(paths, parent, callee);; at = (at + 1) & mask) {
		const struct rt_call_path *path = &paths->all.items[paths->slots[at]];
		if (!paths->slots[at] || (path->parent == parent && path->callee == callee))
			return &paths->slots[at];
	}
}

static struct rt_error *rebuild_slots(struct rt_call_paths *paths, unsigned bits)
{
	free(paths->slots);
	paths->slot_bits = bits;
	paths->slots = calloc((size_t)1 << bits, sizeof(*paths->slots));
	if (!paths->slots)
		return rt_error_no_memory();
	for (uint32_t i = 1; i < paths->all.count; i++)
		*probe(paths, paths->all.items[i].parent, paths->all.items[i].callee) = i;
	return NULL;
}

struct rt_error *rt_call_paths_reset(struct rt_call_paths *paths)
{
	paths->all.count = paths->last_seen = 0;
	/* No path has this parent, so a free slot matches none. */
	RT_TRY(RT_VECTOR_PUSH(&paths->all, (struct rt_call_path){.parent = RT_NONE}));
	return rebuild_slots(paths, FIRST_SLOT_BITS);
}

static struct rt_error *add(struct rt_call_paths *paths, uint32_t *slot, struct rt_call_path path)
{
	if (paths->all.count == RT_NONE / 2)
		return rt_error_no_memory();
	RT_TRY(RT_VECTOR_PUSH(&paths->all, path));
	*slot = paths->all.count - 1;
	bool is_sparse = paths->slot_bits < SPARSE_SLOT_BITS;
	size_t wanted = paths->all.count * (is_sparse ? SLOTS_FOR_EACH_SPARSE_PATH : 2);
	if (wanted > (size_t)1 << paths->slot_bits)
		return rebuild_slots(paths, paths->slot_bits + 1 + is_sparse);
	return NULL;
}

uint32_t rt_call_paths_search(struct rt_call_paths *paths, uint32_t parent, uint32_t callee)
{
	if (paths->limit && paths->all.items[parent].callee == RT_BEYOND_LIMIT)
		return parent;
	uint32_t *slot = probe(paths, parent, callee);
	if (!*slot && paths->limit && paths->all.count > paths->limit) {
		callee = RT_BEYOND_LIMIT;
		slot = probe(paths, parent, callee);
	}
	if (*slot)
		return *slot;
	struct rt_error *err =
		add(paths, slot, (struct rt_call_path){.parent = parent, .callee = callee});
	if (!err)
		return paths->all.count - 1;
	rt_error_free(err);
	return 0;
}

uint32_t *rt_call_paths_depth_first(const struct rt_call_paths *paths)
{
	const struct rt_call_path *all = paths->all.items;
	const size_t count = paths->all.count;
	/* Until a path's turn, how many are within it; then the place of its next child. */
	RT_CLEANUP(rt_free) uint32_t *next = calloc(count, sizeof(*next));
	uint32_t *order = next ? calloc(count, sizeof(*order)) : NULL;
	if (!order)
		return NULL;
	for (size_t i = count - 1; i > 0; i--)
		next[all[i].parent] += next[i] + 1;
	next[0] = 1;
	for (size_t i = 1; i < count; i++) {
		uint32_t place = next[all[i].parent];
		next[all[i].parent] += next[i] + 1;
		next[i] = place + 1;
		order[place] = i;
	}
	return order;
}

struct rt_error *rt_call_paths_move(struct rt_call_paths *into, struct rt_call_paths *from,
				    const struct rt_trace *names)
{
	/* Once a path has moved, its `parent` holds its new place, for its children to find. */
	struct rt_call_path *moving = from->all.items;
	moving[0].parent = 0;
	for (size_t i = 1; i < from->all.count; i++) {
		uint32_t callee = moving[i].callee;
		if (names)
			callee = rt_callee(
				names->functions.items[rt_callee_function(callee)].first_namesake,
				false);
		uint32_t place =
			rt_call_paths_extend(into, moving[moving[i].parent].parent, callee);
		if (!place)
			return rt_error_no_memory();
		into->all.items[place].self += moving[i].self;
		into->all.items[place].calls += moving[i].calls;
		into->all.items[place].untimed_calls += moving[i].untimed_calls;
		moving[i].parent = place;
	}
	return rt_call_paths_reset(from);
}
