#include "cli/top/top_table.h"

#include <math.h>

#include "analyze/callers.h"
#include "base/order.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/cells.h"
#include "cli/reading/reading.h"
#include "cli/reading/untimed.h"

enum {
	MOST_NAMED_MUTED = 3
};

static const struct {
	const char *heading;
	int width;
	enum rt_measure measure;
} columns[RT_TOP_NAME] = {
	[RT_TOP_SELF] = {"self/s", 10, RT_MEASURE_SELF},
	[RT_TOP_TOTAL] = {"total/s", 10, RT_MEASURE_TOTAL},
	[RT_TOP_CALLS] = {"calls/s", 13, RT_MEASURE_COUNT},
	[RT_TOP_P50] = {"p50", 10, RT_MEASURE_P50},
	[RT_TOP_P99] = {"p99", 10, RT_MEASURE_P99},
};

void rt_top_table_free(struct rt_top_table *table)
{
	for (size_t i = 0; table->labels && i < table->trace->functions.count; i++)
		free(table->labels[i]);
	free((void *)table->labels);
	rt_tree_free(&table->callers);
	rt_profile_free(&table->profile);
	rt_selection_free(&table->selection);
	rt_trace_close_at(&table->trace);
	*table = (struct rt_top_table){0};
}

static struct rt_error *read_bulletins(struct rt_top_table *table, const rt_segments *bulletins)
{
	RT_TRY(rt_trace_open_segments(bulletins, &table->trace));
	table->labels = (char **)calloc(table->trace->functions.count, sizeof(*table->labels));
	if (!table->labels)
		return rt_error_no_memory();
	RT_TRY(rt_select(table->trace, &(struct rt_filter){0}, &table->selection));
	RT_TRY(rt_profile_build(&table->selection, RT_BY_FUNCTION, &table->profile));
	table->lost_events = rt_selection_count(&table->selection).lost;
	RT_VECTOR_EACH (row, &table->profile)
		table->calls += row->calls;
	return NULL;
}

struct rt_error *rt_top_table_fill(struct rt_top_table *table, struct rt_top_feed *feed)
{
	rt_top_table_free(table);
	table->interval_ns = feed->gathered_ns;
	table->processes = feed->processes;
	if (feed->bulletins.count)
		RT_TRY(read_bulletins(table, &feed->bulletins));
	rt_top_feed_empty(feed);
	return NULL;
}

static struct rt_error *add_row(struct rt_top_table *table, const struct rt_profile_row *figures,
				rt_top_rows *rows)
{
	char **label = &table->labels[figures->subject];
	if (!*label) {
		FILE *out = open_memstream(label, &(size_t){0});
		if (!out)
			return rt_error_no_memory();
		rt_write_function(out, table->trace, figures->subject);
		if (fclose(out))
			return rt_error_no_memory();
	}
	return RT_VECTOR_PUSH(rows, (struct rt_top_row){figures->subject, *label, *figures});
}

static int compare_rows(const void *left, const void *right, void *context)
{
	enum rt_top_column column = *(const enum rt_top_column *)context;
	const struct rt_top_row *a = left, *b = right;
	int order = 0;
	if (column != RT_TOP_NAME && column != RT_TOP_CALLS)
		order = RT_COMPARE(b->figures.measures[columns[column].measure].ns,
				   a->figures.measures[columns[column].measure].ns);
	if (!order && column != RT_TOP_NAME)
		order = RT_COMPARE(b->figures.calls, a->figures.calls);
	return order ?: strcmp(a->label, b->label);
}

struct rt_error *rt_top_functions(struct rt_top_table *table, struct rt_top_order order,
				  rt_top_rows *rows)
{
	rows->count = 0;
	RT_VECTOR_EACH (figures, &table->profile) {
		const char *name = table->trace->functions.items[figures->subject].name;
		if (!order.filter || strcasestr(name, order.filter) ||
		    rt_pattern_matches_function(order.filter, name))
			RT_TRY(add_row(table, figures, rows));
	}
	RT_VECTOR_SORT(rows, compare_rows, &order.column);
	return NULL;
}

static struct rt_error *find_callers(struct rt_top_table *table)
{
	RT_CLEANUP(rt_tree_free) struct rt_tree upright = {0};
	RT_TRY(rt_tree_build(&table->selection, RT_TREE_BY_CALLEE, &upright));
	return rt_tree_invert(&upright, table->trace, NULL, 2, &table->callers);
}

/* The inlined copies of a caller, or of the callee, are nodes of their own. */
static struct rt_error *add_caller(struct rt_top_table *table, uint32_t node, rt_top_rows *rows)
{
	const struct rt_call_path *path = &table->callers.paths.all.items[node];
	uint32_t function = rt_callee_function(path->callee);
	size_t at = 0;
	while (at < rows->count && rows->items[at].function != function)
		at++;
	if (at == rows->count)
		RT_TRY(add_row(table, &(struct rt_profile_row){.subject = function}, rows));
	struct rt_profile_row *figures = &rows->items[at].figures;
	figures->calls += path->calls;
	figures->untimed_calls += path->untimed_calls;
	figures->measures[RT_MEASURE_SELF].ns += rt_estimate_of(path->self).ns;
	figures->measures[RT_MEASURE_TOTAL].ns +=
		rt_estimate_of(table->callers.totals.items[node]).ns;
	return NULL;
}

struct rt_error *rt_top_callers(struct rt_top_table *table, uint32_t function,
				enum rt_top_column column, rt_top_rows *rows)
{
	const struct rt_tree *tree = &table->callers;
	rows->count = 0;
	if (!tree->first_child)
		RT_TRY(find_callers(table));
	for (uint32_t root = tree->first_child[0]; root; root = tree->next_sibling[root]) {
		if (rt_callee_function(tree->paths.all.items[root].callee) != function)
			continue;
		for (uint32_t node = tree->first_child[root]; node; node = tree->next_sibling[node])
			RT_TRY(add_caller(table, node, rows));
	}
	RT_VECTOR_SORT(rows, compare_rows, &column);
	return NULL;
}

double rt_top_per_second(const struct rt_top_table *table, uint64_t count)
{
	return table->interval_ns ? (double)count * 1e9 / (double)table->interval_ns : 0;
}

/* A rate below ten keeps a decimal, so that a rare call does not read as none. */
static struct rt_figure format_rate(const struct rt_top_table *table, uint64_t count)
{
	double rate = rt_top_per_second(table, count);
	return count && rate < 10 ? rt_format_fixed((uint64_t)ceil(rate * 10), 1)
				  : rt_format_count((uint64_t)round(rate));
}

void rt_top_write_status(FILE *out, const struct rt_top_table *table, const char *subject)
{
	fprintf(out, "%s: ", subject);
	if (!table->interval_ns) {
		fputs("waiting for the first figures", out);
		return;
	}
	fprintf(out, "%s calls/s in the last %s", format_rate(table, table->calls).text,
		rt_format_duration((double)table->interval_ns).text);
	if (table->processes > 1)
		fprintf(out, ", %s processes", rt_format_count(table->processes).text);
	if (table->lost_events)
		fprintf(out, ", and %s events LOST", rt_format_count(table->lost_events).text);
}

void rt_top_write_heading(FILE *out, enum rt_top_column sorted, const char *name_heading)
{
	for (enum rt_top_column i = 0; i < RT_TOP_NAME; i++)
		fprintf(out, "%*s%s", columns[i].width - (int)strlen(columns[i].heading),
			i == sorted ? ">" : "", columns[i].heading);
	fprintf(out, "%2s%s", sorted == RT_TOP_NAME ? ">" : "", name_heading);
}

static void write_time(FILE *out, const struct rt_top_table *table, const struct rt_top_row *row,
		       enum rt_top_column column)
{
	enum rt_measure measure = columns[column].measure;
	struct rt_estimate estimate = row->figures.measures[measure];
	struct rt_figure cell = {"-"};
	if (measure < RT_MEASURE_MIN) {
		estimate.ns = (uint64_t)rt_top_per_second(table, estimate.ns);
		cell = rt_format_sum(estimate, row->figures.untimed_calls);
	} else if (row->figures.samples) {
		cell = rt_format_estimate(estimate);
	}
	fprintf(out, "%*s", columns[column].width, cell.text);
}

void rt_top_write_row(FILE *out, const struct rt_top_table *table, const struct rt_top_row *row)
{
	for (enum rt_top_column i = 0; i < RT_TOP_NAME; i++) {
		if (i == RT_TOP_CALLS)
			fprintf(out, "%*s", columns[i].width,
				format_rate(table, row->figures.calls).text);
		else
			write_time(out, table, row, i);
	}
	fprintf(out, "  %s%s", row->label, row->figures.is_muted ? "  [muted]" : "");
	if (row->figures.untimed_calls)
		fputs(row->figures.samples ? "  [sampled]" : "  [untimed]", out);
}

uint32_t rt_top_next_muted(const struct rt_top_table *table, uint32_t *next)
{
	for (; table->trace && *next < table->trace->functions.count; ++*next) {
		if (table->selection.marks[*next] & RT_MARK_MUTED)
			return (*next)++;
	}
	return RT_NONE;
}

void rt_top_write_muted(FILE *out, const struct rt_top_table *table)
{
	uint32_t count = 0;
	for (uint32_t next = 0; rt_top_next_muted(table, &next) != RT_NONE;)
		count++;
	if (count)
		fprintf(out, "%s muted to keep to the budget: ", rt_format_count(count).text);
	for (uint32_t next = 0, i = 0; i < count && i < MOST_NAMED_MUTED; i++) {
		rt_write_text(out,
			      table->trace->functions.items[rt_top_next_muted(table, &next)].name);
		fputs(i + 1 < count ? ", " : "", out);
	}
	fputs(count > MOST_NAMED_MUTED ? "..." : "", out);
}
