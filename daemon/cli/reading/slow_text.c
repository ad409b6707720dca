#include <math.h>
#include <sys/param.h>

#include "analyze/value_words.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/async.h"
#include "cli/reading/cells.h"
#include "cli/reading/outline.h"
#include "cli/reading/slow_answer.h"
#include "cli/reading/untimed.h"
#include "export/callees.h"

enum {
	BAR_WIDTH = 40,
	TREE_LINES = 12,
	BYSTANDER_LINES = 5,
	PATH_LENGTH = 5,
	CALLS_WIDTH = 11,
	/* Three for each power of ten in 64 bits. */
	BIN_COUNT = 61,
};

static void print_name(const struct rt_slow_answer *answer, const struct rt_tree *tree,
		       uint32_t node)
{
	rt_write_short_function(stdout, answer->selection->trace,
				rt_callee_function(tree->paths.all.items[node].callee));
}

/* The last few functions on the way down to `node`, from the one after `above`. */
static void print_path(const struct rt_slow_answer *answer, const struct rt_tree *tree,
		       uint32_t above, uint32_t node)
{
	uint32_t path[PATH_LENGTH];
	size_t length = 0;
	for (; node != above && length < PATH_LENGTH; node = tree->paths.all.items[node].parent)
		path[length++] = node;
	fputs(node == above ? "" : "... > ", stdout);
	while (length--) {
		print_name(answer, tree, path[length]);
		fputs(length ? " > " : "", stdout);
	}
}

static void print_cause(const struct rt_slow_answer *answer, const struct rt_cause *cause)
{
	const struct rt_tree *tree = &answer->contrast.slow;
	rt_set_tone(answer->screen, RT_TONE_STRONG);
	print_name(answer, tree, cause->node);
	rt_set_tone(answer->screen, RT_TONE_PLAIN);
	if (cause->kind == RT_CAUSE_OWN_TIME &&
	    rt_is_await(answer->selection->trace, tree, cause->node))
		fputs(", waiting", stdout);
	else if (cause->kind == RT_CAUSE_OWN_TIME)
		fputs(cause->has_untimed_callees ? " or its untimed callees" : " itself", stdout);
	else if (cause->kind == RT_CAUSE_NEW_CALL)
		fputs(", which a typical call does not reach", stdout);
	else
		printf(", called %s times against %s", rt_format_count(cause->calls).text,
		       rt_format_count(cause->typical_calls).text);
	if (cause->after && !cause->has_untimed_callees) {
		fputs(", right after ", stdout);
		print_name(answer, tree, cause->after);
	}
	if (cause->hottest != cause->node) {
		fputs("; mostly in ", stdout);
		print_name(answer, tree, cause->hottest);
	}
	putchar('\n');
}

static double total_of(const struct rt_tree *tree)
{
	return tree->totals.items[RT_CONTRAST_ROOT][RT_NS];
}

static const char *at_least(const struct rt_found_call *call)
{
	return rt_end_was_seen(call->end) && rt_begins_whole(call->origin) ? "" : "at least ";
}

static void print_split(const struct rt_slow_answer *answer, const char *subject)
{
	const struct rt_trace *trace = answer->selection->trace;
	const uint64_t total_ns =
		rt_estimate_of(answer->contrast.slow.totals.items[RT_CONTRAST_ROOT]).ns;
	if (answer->slow->call.logical) {
		rt_print_running_time(trace, answer->slow->call.logical, &answer->contrast.awaited,
				      subject, total_ns);
		return;
	}
	const struct rt_period period = rt_period_of_call(trace, &answer->slow->call);
	const struct rt_split split = rt_split_corrected(trace, period, total_ns);
	const struct rt_split_text said = rt_format_period(trace, period, &split);
	if (*said.text)
		printf("%s was %s.\n", subject, said.text);
}

static void print_verdict(const struct rt_slow_answer *answer)
{
	const struct rt_contrast *contrast = &answer->contrast;
	printf("The slowest %scall to ", answer->slow->row->untimed_calls ? "timed " : "");
	print_name(answer, &contrast->slow, RT_CONTRAST_ROOT);
	printf(" took %s%s", at_least(&answer->slow->call),
	       rt_format_duration(total_of(&contrast->slow)).text);
	if (answer->slow->typical.depth)
		printf(", and a typical one %s%s.\n",
		       rt_estimate_of(contrast->typical.totals.items[RT_CONTRAST_ROOT]).below_error
			       ? "~"
			       : "",
		       rt_format_duration(total_of(&contrast->typical)).text);
	else
		puts(", and there is no other to compare it with.");
	if (contrast->causes.count) {
		printf("%s of %s is in ", rt_format_duration(contrast->causes.items->extra_ns).text,
		       answer->slow->typical.depth ? "the difference" : "that");
		print_cause(answer, contrast->causes.items);
	}
	print_split(answer, "The call");
	if (answer->slowest->function_count > 1)
		printf("These are the slowest calls of all %s functions that match.\n",
		       rt_format_count(answer->slowest->function_count).text);
}

/* 0, 1, 2, 5, 10, 20 and so on. */
static double start_of_bin(int bin)
{
	static const double steps[] = {1, 2, 5};
	int decade = (bin - 1) / 3;
	return bin ? steps[(bin - 1) % 3] * pow(10, decade) : 0;
}

static void print_bins(const struct rt_histogram *histogram)
{
	uint64_t bins[BIN_COUNT] = {0}, most = 1;
	int first = -1, last = 0;
	for (uint32_t i = 0; i < histogram->count; i++) {
		struct rt_histogram_bar bar = rt_histogram_bar(histogram, i);
		while (last + 1 < BIN_COUNT && start_of_bin(last + 1) <= (double)bar.length.ns)
			last++;
		first = first < 0 ? last : first;
		bins[last] += bar.calls;
		most = MAX(most, bins[last]);
	}
	for (int bin = first; bin <= last; bin++) {
		int end = bin + 1;
		while (!bins[bin] && !bins[end])
			end++;
		rt_print_estimate((struct rt_estimate){.ns = (uint64_t)start_of_bin(bin)});
		fputs(" to", stdout);
		rt_print_estimate((struct rt_estimate){.ns = (uint64_t)start_of_bin(end)});
		rt_print_cell(rt_format_count(bins[bin]).text, RT_COUNT_WIDTH);
		int width = (int)((double)bins[bin] / (double)most * BAR_WIDTH);
		if (bins[bin])
			fputs(width ? "  " : "  ▏", stdout);
		while (width--)
			fputs("█", stdout);
		putchar('\n');
		bin = end - 1;
	}
}

static void print_histogram(const struct rt_slow_answer *answer)
{
	const struct rt_profile_row *row = answer->slow->row;
	if (!row->samples)
		return;
	putchar('\n');
	rt_write_short_function(stdout, answer->selection->trace, row->subject);
	if (row->untimed_calls)
		fputs(", sampled", stdout);
	printf(": %s whole call%s; p50 %s, p99 %s, max %s\n", rt_format_count(row->samples).text,
	       row->samples == 1 ? "" : "s",
	       rt_format_duration((double)row->measures[RT_MEASURE_P50].ns).text,
	       rt_format_duration((double)row->measures[RT_MEASURE_P99].ns).text,
	       rt_format_duration((double)row->measures[RT_MEASURE_MAX].ns).text);
	print_bins(&row->histogram);
}

static void print_thread(const struct rt_trace *trace, uint32_t thread)
{
	printf("thread %u '", trace->threads.items[thread].tid);
	rt_write_text(stdout, trace->threads.items[thread].name);
	putchar('\'');
}

static void print_heading(const struct rt_slow_answer *answer)
{
	const struct rt_trace *trace = answer->selection->trace;
	const struct rt_found_call *call = &answer->slow->call;
	putchar('\n');
	rt_set_tone(answer->screen, RT_TONE_STRONG);
	printf("%td. %s%s", answer->slow - answer->slowest->calls.items + 1, at_least(call),
	       rt_format_duration(total_of(&answer->contrast.slow)).text);
	rt_set_tone(answer->screen, RT_TONE_PLAIN);
	printf(" at %s s, on ", rt_format_fixed(rt_found_start_ns(trace, call), 9).text);
	print_thread(trace, call->thread);
	printf("%s%s\n", rt_origin_names[call->origin].text, rt_end_names[call->end].text);
	print_split(answer, "   It");
	RT_VECTOR_EACH (cause, &answer->contrast.causes) {
		rt_print_change(cause->extra_ns);
		fputs("  in ", stdout);
		print_cause(answer, cause);
	}
}

static struct rt_error *print_values(const struct rt_trace *trace, const char *label,
				     const struct rt_found_call *call)
{
	const struct rt_call_values *values = NULL;
	if (call->depth)
		RT_TRY(rt_found_values(trace, call, &values));
	if (!values)
		return NULL;
	printf("%*s  ", RT_TIME_WIDTH, label);
	rt_write_text(stdout, trace->functions.items[rt_callee_function(call->callee)].name);
	rt_write_values(stdout, values);
	putchar('\n');
	return NULL;
}

/* In a large program the tree's lines run out long before it reaches them. */
static void print_hidden_causes(const struct rt_slow_answer *answer,
				const struct rt_outline *outline)
{
	RT_VECTOR_EACH (cause, &answer->contrast.causes) {
		if (!rt_outline_hides(outline, cause->hottest))
			continue;
		fputs("  Further down: ", stdout);
		print_path(answer, outline->tree, 0, cause->node);
		if (cause->hottest != cause->node) {
			fputs(" > ", stdout);
			print_path(answer, outline->tree, cause->node, cause->hottest);
		}
		putchar('\n');
	}
}

static struct rt_error *print_trees(const struct rt_slow_answer *answer)
{
	const struct rt_contrast *contrast = &answer->contrast;
	bool has_typical = answer->slow->typical.depth;
	RT_CLEANUP(rt_outline_free) struct rt_outline outline = {.tree = &contrast->slow};
	RT_TRY(rt_outline_fold(&outline, contrast->extra.items, TREE_LINES));
	putchar('\n');
	if (has_typical)
		printf("%*s%*s%*s%*s%*s  function\n", RT_CHANGE_WIDTH, "extra", RT_TIME_WIDTH,
		       "this", RT_TIME_WIDTH, "typical", CALLS_WIDTH, "calls", CALLS_WIDTH,
		       "typical");
	else
		printf("%*s%*s  function\n", RT_TIME_WIDTH, "total", CALLS_WIDTH, "calls");
	while (rt_outline_next(&outline)) {
		struct rt_outline_figures slow = rt_outline_figures(&outline, &contrast->slow);
		struct rt_outline_figures typical =
			rt_outline_figures(&outline, &contrast->typical);
		if (has_typical)
			rt_print_change((slow.total - typical.total)[RT_NS]);
		rt_print_sum(rt_estimate_of(slow.total), slow.untimed_calls);
		/* The time after a tail call has no calls. */
		if (has_typical && (typical.calls || typical.total[RT_NS] != 0))
			rt_print_sum(rt_estimate_of(typical.total), typical.untimed_calls);
		else if (has_typical)
			rt_print_cell("-", RT_TIME_WIDTH);
		rt_print_cell(rt_format_count(slow.calls).text, CALLS_WIDTH);
		if (has_typical)
			rt_print_cell(rt_format_count(typical.calls).text, CALLS_WIDTH);
		rt_outline_print_function(&outline, answer->selection);
	}
	print_hidden_causes(answer, &outline);
	return NULL;
}

static void print_meanwhile(const struct rt_slow_answer *answer)
{
	const struct rt_meanwhile *meanwhile = &answer->meanwhile;
	if (meanwhile->threads.count)
		puts("\n  Meanwhile:");
	size_t at = 0;
	for (int line = 0; line < BYSTANDER_LINES && at < meanwhile->threads.count; line++) {
		const struct rt_bystander *bystander = &meanwhile->threads.items[at];
		rt_print_estimate(rt_estimate_of(meanwhile->tree.totals.items[bystander->node]));
		fputs("  ", stdout);
		print_thread(answer->selection->trace, bystander->thread);
		if (bystander->alike > 1)
			printf(" and %s more", rt_format_count(bystander->alike - 1).text);
		fputs(" in ", stdout);
		print_path(answer, &meanwhile->tree, bystander->root, bystander->node);
		putchar('\n');
		at += bystander->alike;
	}
	if (at < meanwhile->threads.count)
		printf("%*s  ... and %s more threads, which --json lists\n", RT_TIME_WIDTH, "",
		       rt_format_count(meanwhile->threads.count - at).text);
}

struct rt_error *rt_print_slow_call(const struct rt_slow_answer *answer)
{
	if (answer->slow == answer->slowest->calls.items)
		print_verdict(answer);
	if (rt_is_first_of_function(answer->slowest, answer->slow))
		print_histogram(answer);
	print_heading(answer);
	RT_TRY(print_values(answer->selection->trace, "this", &answer->slow->call));
	RT_TRY(print_values(answer->selection->trace, "typical", &answer->slow->typical));
	RT_TRY(print_trees(answer));
	print_meanwhile(answer);
	return NULL;
}
