#include <string.h>

#include "analyze/call_sites.h"
#include "analyze/callers.h"
#include "base/units.h"
#include "cli/frames.h"
#include "cli/muted.h"
#include "cli/reading.h"
#include "cli/untimed.h"

struct settings {
	struct rt_reading_settings reading;
	bool callers;
	/* With --callers, these apply to the inverted tree and not to the calls. */
	const char *root_pattern;
	uint64_t chain_depth;
};

static bool is_muted(const struct rt_selection *selection, const struct rt_call_path *node)
{
	return selection->marks[rt_callee_function(node->callee)] & RT_MARK_MUTED;
}

static void json_node(struct rt_json *json, const struct rt_selection *selection,
		      const struct rt_call_path *node, rt_time sum)
{
	struct rt_estimate total = rt_estimate_of(sum);
	struct rt_estimate self = rt_estimate_of(node->self);
	rt_json_function(json, selection->trace, rt_callee_function(node->callee));
	rt_json_calls(json, node->calls, is_muted(selection, node));
	rt_json_bool(json, "inlined", rt_callee_inlined(node->callee));
	rt_json_untimed_calls(json, node->untimed_calls);
	rt_json_sum(json, "total", total.ns, node->untimed_calls);
	rt_json_sum(json, "self", self.ns, node->untimed_calls);
	rt_json_open(json, "below_error", '[');
	if (total.below_error)
		rt_json_string(json, NULL, "total_ns");
	if (self.below_error)
		rt_json_string(json, NULL, "self_ns");
	rt_json_close(json, ']');
}

static void json_call_sites(struct rt_json *json, const struct rt_tree *sites,
			    const struct rt_trace *trace)
{
	rt_json_open(json, "call_sites", '[');
	for (struct rt_tree_tour tour = {0}; !ferror(stdout) && rt_tree_step(sites, &tour);) {
		if (tour.leaving) {
			rt_json_close(json, ']');
			rt_json_close(json, '}');
			continue;
		}
		const struct rt_call_path *node = &sites->paths.all.items[tour.node];
		rt_json_open(json, NULL, '{');
		if (tour.depth == 1)
			rt_json_function(json, trace, node->callee);
		else
			rt_json_frame(json, &trace->frames.items[node->callee]);
		rt_json_count(json, "calls", node->calls);
		rt_json_open(json, "callers", '[');
	}
	rt_json_close(json, ']');
}

static void print_json(const struct rt_tree *tree, const struct rt_tree *sites,
		       const struct rt_selection *selection)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_event_counts(&json, selection);
	rt_json_open(&json, "roots", '[');
	for (struct rt_tree_tour tour = {0}; !ferror(stdout) && rt_tree_step(tree, &tour);) {
		if (tour.leaving) {
			rt_json_close(&json, ']');
			rt_json_close(&json, '}');
			continue;
		}
		rt_json_open(&json, NULL, '{');
		json_node(&json, selection, &tree->paths.all.items[tour.node],
			  tree->totals.items[tour.node]);
		rt_json_open(&json, "children", '[');
	}
	rt_json_close(&json, ']');
	if (sites->first_child)
		json_call_sites(&json, sites, selection->trace);
	rt_json_close(&json, '}');
}

/* `continues[depth]` says whether the node at that depth has a sibling to come. */
static void print_branch(const bool *continues, uint32_t depth)
{
	char guides[RT_MAX_INDENT * sizeof("│ ")];
	char *end = stpcpy(guides, "");
	for (uint32_t level = 2; level < depth && level <= RT_MAX_INDENT; level++)
		end = continues[level] ? stpcpy(end, "│ ") : stpcpy(end, "  ");
	fwrite(guides, 1, (size_t)(end - guides), stdout);
	if (depth > RT_MAX_INDENT)
		printf("[%u] ", depth);
	else if (depth > 1)
		fputs(continues[depth] ? "├ " : "└ ", stdout);
}

static void print_text(const struct rt_tree *tree, const struct rt_selection *selection,
		       bool callers)
{
	bool continues[RT_MAX_INDENT + 1] = {0};
	bool marked = false;
	printf("%*s%*s%*s  %s\n", RT_TIME_WIDTH, "total", RT_TIME_WIDTH, "self", RT_COUNT_WIDTH,
	       "calls", callers ? "function, and under it its callers" : "function");
	for (struct rt_tree_tour tour = {0}; !ferror(stdout) && rt_tree_step(tree, &tour);) {
		if (tour.leaving)
			continue;
		const struct rt_call_path *node = &tree->paths.all.items[tour.node];
		struct rt_estimate total = rt_estimate_of(tree->totals.items[tour.node]);
		struct rt_estimate self = rt_estimate_of(node->self);
		marked |= !node->untimed_calls && (total.below_error || self.below_error);
		rt_print_sum(total, node->untimed_calls);
		rt_print_sum(self, node->untimed_calls);
		rt_print_calls(node->calls, is_muted(selection, node));
		rt_print_spaces(2);
		if (tour.depth <= RT_MAX_INDENT)
			continues[tour.depth] = tree->next_sibling[tour.node];
		print_branch(continues, tour.depth);
		rt_print_function(selection->trace, rt_callee_function(node->callee));
		if (is_muted(selection, node))
			fputs("  [muted]", stdout);
		if (node->untimed_calls)
			fputs("  [untimed]", stdout);
		puts(rt_callee_inlined(node->callee) ? "  [inlined]" : "");
	}
	if (marked)
		rt_print_estimate_legend();
}

static void print_call_sites(const struct rt_tree *sites, const struct rt_trace *trace)
{
	bool continues[RT_MAX_INDENT + 1] = {0};
	printf("\n%*s  function, and under it its call sites\n", RT_COUNT_WIDTH, "calls");
	for (struct rt_tree_tour tour = {0}; !ferror(stdout) && rt_tree_step(sites, &tour);) {
		if (tour.leaving)
			continue;
		const struct rt_call_path *node = &sites->paths.all.items[tour.node];
		rt_print_calls(node->calls, false);
		rt_print_spaces(2);
		if (tour.depth <= RT_MAX_INDENT)
			continues[tour.depth] = sites->next_sibling[tour.node];
		print_branch(continues, tour.depth);
		if (tour.depth == 1)
			rt_print_function(trace, node->callee);
		else
			rt_print_frame(&trace->frames.items[node->callee]);
		putchar('\n');
	}
}

static struct rt_error *build(struct rt_selection *selection, const struct settings *settings,
			      struct rt_tree *tree)
{
	if (!settings->callers)
		return rt_tree_build(selection, RT_TREE_BY_CALLEE, tree);
	RT_CLEANUP(rt_tree_free) struct rt_tree upright = {0};
	RT_TRY(rt_tree_build(selection, RT_TREE_BY_CALLEE, &upright));
	return rt_tree_invert(&upright, selection->trace, settings->root_pattern,
			      settings->chain_depth, tree);
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(rt_tree_free) struct rt_tree tree = {0};
	RT_TRY(build(selection, settings, &tree));
	RT_CLEANUP(rt_tree_free) struct rt_tree sites = {0};
	if (settings->callers && selection->trace->frames.count)
		RT_TRY(rt_call_sites_build(selection, settings->root_pattern, settings->chain_depth,
					   &sites));
	rt_warn(selection);
	if (settings->reading.json)
		print_json(&tree, &sites, selection);
	else if (tree.first_child[0])
		print_text(&tree, selection, settings->callers);
	if (!settings->reading.json && sites.first_child && sites.first_child[0])
		print_call_sites(&sites, selection->trace);
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct rt_trace_and_pattern operands = rt_trace_and_pattern(invocation);
	struct rt_filter *filter = &settings->reading.filter;
	if (settings->callers) {
		settings->root_pattern = operands.pattern;
		settings->chain_depth = filter->depth;
		filter->depth = 0;
	} else {
		filter->within = operands.pattern;
	}
	return rt_read_trace_for(invocation, operands, answer);
}

static const struct rt_option options[] = {
	{"callers", 0, RT_OPTION_FLAG, offsetof(struct settings, callers),
	 .help = "invert the tree: show who called each function, and where under --stack"},
	{0},
};

const struct rt_command rt_tree_command = {
	.name = "tree",
	.summary = "the merged call tree",
	.operands = "[TRACE] [GLOB]",
	.description = "Merges all calls with the same callers into one node, costliest first.\n"
		       "With a GLOB, the functions that match it are the roots.\n"
		       "With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace tree --depth 4\n"
		    "ringtrace tree my-trace malloc_block --callers\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 2,
	.run = run,
};
