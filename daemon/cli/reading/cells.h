/* The columns of times and counts in text answers. */
#pragma once

#include "analyze/corrected_time.h"
#include "base/units.h"

enum {
	/* Of columns of text, with the space before them. */
	RT_TIME_WIDTH = 9,
	RT_CHANGE_WIDTH = RT_TIME_WIDTH + 1,
	RT_COUNT_WIDTH = 14,
	/* Deeper levels of calls are numbered, so that the output stays linear in the depth. */
	RT_MAX_INDENT = 40,
};

/* Prints ASCII text at the right of a column, after one space at least. */
void rt_print_cell(const char *text, int width);

/* A time as such a cell, after `mark`, which is a character or empty. */
struct rt_figure rt_format_time_cell(const char *mark, uint64_t ns);

/* Prints a time as such a cell, with '~' if it is below its error. */
void rt_print_estimate(struct rt_estimate estimate);

/* Prints a difference of times as a cell, with its sign. */
void rt_print_change(double ns);

/* The text of those cells. `mark` is a character or none. */
struct rt_figure rt_format_marked_time(const char *mark, uint64_t ns);
struct rt_figure rt_format_estimate(struct rt_estimate estimate);

/* Prints what '~' means. */
void rt_print_estimate_legend(void);
