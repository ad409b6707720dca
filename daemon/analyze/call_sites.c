#include "analyze/call_sites.h"

#include "analyze/pass.h"
#include "analyze/patterns.h"

struct gathering {
	const struct rt_selection *selection;
	/* For each function. */
	uint8_t *is_root;
	uint64_t depth;
	struct rt_tree *tree;
};

static struct rt_error *reset(void *answer)
{
	const struct gathering *gathering = answer;
	return rt_call_paths_reset(&gathering->tree->paths);
}

/* `part` counts the entries, by a process's place and a stack's id. */
static struct rt_error *count_block(void *answer, void *part, struct rt_walker *walker)
{
	const struct gathering *gathering = answer;
	const struct rt_decoder *block = &walker->decoder;
	const uint64_t process = walker->process - gathering->selection->trace->processes.items;
	struct rt_varints long_deltas = rt_varints_of(&block->long_deltas);
	struct rt_varints all_details = rt_varints_of(&block->details);
	uint64_t ticks = walker->piece->block->start_ticks;
	for (size_t i = 0; i < block->deltas.count; i++) {
		uint8_t delta = block->deltas.items[i];
		ticks += delta == RT_LONG_DELTA ? rt_next_varint(&long_deltas) : delta;
		uint32_t op = rt_op_at(block->ops.items + (i * block->op_width), block->op_width);
		if (!rt_op_has_details(op))
			continue;
		uint64_t details[RT_KNOWN_DETAILS];
		rt_next_details(&all_details, details);
		if (op != RT_OP_STACK || ticks < walker->range.from || ticks >= walker->range.until)
			continue;
		if (!details[0] || details[0] > walker->process->stacks.count)
			return rt_error_damaged();
		uint64_t *count = rt_map_at(part, process << 32 | details[0]);
		if (!count)
			return rt_error_no_memory();
		++*count;
	}
	return NULL;
}

static bool is_shown(const struct gathering *gathering, uint32_t function)
{
	const struct rt_selection *selection = gathering->selection;
	return function != RT_NONE && gathering->is_root[function] &&
	       !(selection->marks[function] & RT_MARK_SKIP) &&
	       (!selection->filter.only.count || selection->marks[function] & RT_MARK_ONLY);
}

static struct rt_error *add_stack(const struct gathering *gathering,
				  const struct rt_map_entry *counted)
{
	const struct rt_trace_stack *stacks =
		gathering->selection->trace->processes.items[counted->key >> 32].stacks.items;
	const struct rt_trace_stack *stack = &stacks[(uint32_t)counted->key - 1];
	if (!is_shown(gathering, stack->function))
		return NULL;
	struct rt_call_paths *paths = &gathering->tree->paths;
	uint32_t node = 0;
	for (uint64_t depth = 1;; depth++) {
		node = rt_call_paths_extend(paths, node, node ? stack->frame : stack->function);
		if (!node)
			return rt_error_no_memory();
		paths->all.items[node].calls += counted->value;
		if (!stack->outer || depth == gathering->depth)
			return NULL;
		stack = &stacks[stack->outer - 1];
	}
}

static struct rt_error *merge(void *answer, void *part)
{
	const struct rt_map *counts = part;
	for (size_t i = 0; i < counts->capacity; i++) {
		if (counts->entries[i].key)
			RT_TRY(add_stack(answer, &counts->entries[i]));
	}
	return NULL;
}

static void free_part(void *part)
{
	rt_map_free(part);
}

struct rt_error *rt_call_sites_build(struct rt_selection *selection, const char *pattern,
				     uint64_t depth, struct rt_tree *tree)
{
	static const struct rt_pass pass = {sizeof(struct rt_map), reset, count_block, merge,
					    .free_part = free_part};
	const struct rt_trace *trace = selection->trace;
	RT_CLEANUP(rt_free) uint8_t *is_root = malloc(trace->functions.count);
	if (!is_root)
		return rt_error_no_memory();
	memset(is_root, !pattern, trace->functions.count);
	if (pattern)
		RT_TRY(rt_mark_functions(trace, pattern, true, is_root));
	RT_TRY(rt_pass_run(selection, &pass, &(struct gathering){selection, is_root, depth, tree}));
	while (tree->totals.count < tree->paths.all.count)
		RT_TRY(RT_VECTOR_PUSH(&tree->totals, (rt_time){0}));
	return rt_tree_link(tree, NULL);
}
