/* A line for each stack: its names, outermost first and joined by ';', and then its weight. */
#include "base/text.h"
#include "export/callees.h"
#include "export/fit.h"
#include "export/phrases.h"

static const struct rt_viewer viewer = {"flamegraph.pl", .capacity = 20000000};

/* flamegraph.pl would take the 2 of "f 2" for a weight, and draw a difference. */
static bool ends_like_a_weight(const char *name)
{
	const char *space = strrchr(name, ' ');
	return space && space[1] && !space[1 + strspn(space + 1, "0123456789.")];
}

static void write_name(FILE *out, const struct rt_trace *trace, uint32_t callee)
{
	const char *name = rt_function_of(trace, callee)->name;
	rt_write_escaped(out, *name ? name : "?", ends_like_a_weight(name) ? "; " : ";");
}

struct rt_error *rt_export_folded(const struct rt_export *job, FILE *out)
{
	const struct rt_trace *trace = job->selection->trace;
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_TRY(rt_prepare_stacks(job, &viewer, RT_TREE_BY_NAME, &tree));
	RT_CLEANUP(rt_phrases_free) struct rt_phrases names = {0};
	RT_TRY(rt_phrases_init(&names, trace, rt_callee_count(trace), write_name));

	/* The current stack, with a ';' after each name. */
	RT_CLEANUP(rt_buffer_free) struct rt_buffer stack = {0};
	RT_CLEANUP(rt_buffer_free) struct rt_buffer lines = {.out = out};
	for (struct rt_tree_tour tour = {0}; !ferror(out) && rt_tree_step(&tree, &tour);) {
		const struct rt_call_path *node = &tree.paths.all.items[tour.node];
		if (tour.leaving) {
			stack.bytes.count -= names.items[node->callee].size + 1;
			continue;
		}
		rt_buffer_add_phrase(&stack, &names, node->callee);
		rt_buffer_add_text(&stack, ";");
		if (stack.lacked_memory || !stack.bytes.items)
			return rt_error_no_memory();
		uint64_t value = job->weight == RT_WEIGHT_CALLS ? node->calls
								: rt_estimate_of(node->self).ns;
		if (!value)
			continue;
		rt_buffer_add(&lines, stack.bytes.items, stack.bytes.count - 1);
		rt_buffer_add_text(&lines, " ");
		rt_buffer_add_count(&lines, value);
		rt_buffer_add_text(&lines, "\n");
		RT_TRY(rt_buffer_flush_if_full(&lines));
	}
	return rt_buffer_flush(&lines);
}
