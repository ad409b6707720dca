#include "analyze/call_sites.h"
#include "analyze/callers.h"
#include "base/units.h"
#include "cli/frames.h"
#include "cli/reading/cells.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/muted.h"
#include "cli/reading/outline.h"
#include "cli/reading/untimed.h"
#include "cli/reading/warnings.h"

enum {
	/* Of the screen: the heading, the notes below, and the prompt. */
	OTHER_LINES = 6
};

struct settings {
	struct rt_reading_settings reading;
	bool callers, all;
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

static struct rt_error *print_text(const struct rt_tree *tree, const struct rt_selection *selection,
				   const struct settings *settings)
{
	RT_CLEANUP(rt_outline_free) struct rt_outline outline = {.tree = tree};
	if (!settings->all && !settings->reading.filter.depth && !settings->chain_depth)
		RT_TRY(rt_outline_fold(&outline, tree->totals.items,
				       settings->reading.screen.lines - OTHER_LINES));
	printf("%*s%*s%*s  %s\n", RT_TIME_WIDTH, "total", RT_TIME_WIDTH, "self", RT_COUNT_WIDTH,
	       "calls", settings->callers ? "function, and under it its callers" : "function");
	bool marked = false;
	size_t shown = 0;
	while (rt_outline_next(&outline)) {
		struct rt_outline_figures figures = rt_outline_figures(&outline, tree);
		struct rt_estimate total = rt_estimate_of(figures.total);
		struct rt_estimate self = rt_estimate_of(figures.self);
		marked |= !figures.untimed_calls && (total.below_error || self.below_error);
		shown += !outline.is_rest;
		rt_print_sum(total, figures.untimed_calls);
		rt_print_sum(self, figures.untimed_calls);
		rt_print_calls(
			figures.calls,
			!outline.is_rest &&
				is_muted(selection, &tree->paths.all.items[outline.at.node]));
		rt_outline_print_function(&outline, selection);
	}
	if (marked)
		rt_print_estimate_legend();
	if (outline.shown)
		printf("%s... folds %s smaller paths: give a function, --depth or --all to see "
		       "them.\n",
		       marked ? "" : "\n", rt_format_count(tree->paths.all.count - 1 - shown).text);
	return NULL;
}

static void print_call_sites(const struct rt_tree *sites, const struct rt_trace *trace)
{
	printf("\n%*s  function, and under it its call sites\n", RT_COUNT_WIDTH, "calls");
	for (struct rt_outline outline = {.tree = sites}; rt_outline_next(&outline);) {
		const struct rt_call_path *node = &sites->paths.all.items[outline.at.node];
		rt_print_calls(node->calls, false);
		rt_outline_print_branch(&outline);
		if (outline.at.depth == 1)
			rt_write_function(stdout, trace, node->callee);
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
		RT_TRY(print_text(&tree, selection, settings));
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
	{"all", 0, RT_OPTION_FLAG, offsetof(struct settings, all),
	 .help = "print every path, and not only the largest that fit a screen"},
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
	.is_paged = true,
	.run = run,
};
