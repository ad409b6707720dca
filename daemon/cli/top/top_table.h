/* One interval of `top`: the functions that ran in it, and who called them. */
#pragma once

#include "analyze/profile.h"
#include "analyze/tree.h"
#include "cli/top/top_feed.h"

/* In the order of --sort. */
enum rt_top_column {
	RT_TOP_SELF,
	RT_TOP_TOTAL,
	RT_TOP_CALLS,
	RT_TOP_P50,
	RT_TOP_P99,
	RT_TOP_NAME,
	RT_TOP_COLUMNS
};

struct rt_top_row {
	uint32_t function;
	/* Safe for a terminal, and the same in each interval. The table owns it. */
	const char *label;
	/* A caller's row holds the figures of the callee, as far as it was called from there. */
	struct rt_profile_row figures;
};

typedef RT_VECTOR(struct rt_top_row) rt_top_rows;

/* A zeroed one is empty. */
struct rt_top_table {
	uint64_t interval_ns, calls, lost_events;
	uint32_t processes;
	/* NULL if nothing ran. */
	struct rt_trace *trace;
	struct rt_selection selection;
	rt_profile profile;
	/* Each function with its callers under it, once they have been asked for. */
	struct rt_tree callers;
	/* For each function. */
	char **labels;
};

/* Replaces the table with what the feed has gathered, and empties that. */
RT_MUST_CHECK struct rt_error *rt_top_table_fill(struct rt_top_table *table,
						 struct rt_top_feed *feed);
void rt_top_table_free(struct rt_top_table *table);

struct rt_top_order {
	enum rt_top_column column;
	/* A part of the name in either case, or a GLOB. NULL or empty for all. */
	const char *filter;
};

/* These replace what `rows` held. The rows borrow from the table. */
RT_MUST_CHECK struct rt_error *rt_top_functions(struct rt_top_table *table,
						struct rt_top_order order, rt_top_rows *rows);
RT_MUST_CHECK struct rt_error *rt_top_callers(struct rt_top_table *table, uint32_t function,
					      enum rt_top_column column, rt_top_rows *rows);

double rt_top_per_second(const struct rt_top_table *table, uint64_t count);

/* Lines of text, without their ends. `sorted` gets a mark, unless it is RT_TOP_COLUMNS. */
void rt_top_write_status(FILE *out, const struct rt_top_table *table, const char *subject);
void rt_top_write_heading(FILE *out, enum rt_top_column sorted, const char *name_heading);
void rt_top_write_row(FILE *out, const struct rt_top_table *table, const struct rt_top_row *row);

/* Writes nothing if no function is muted. */
void rt_top_write_muted(FILE *out, const struct rt_top_table *table);

/* Each function that is muted, once. Start `*next` at 0; RT_NONE is the end. */
uint32_t rt_top_next_muted(const struct rt_top_table *table, uint32_t *next);
