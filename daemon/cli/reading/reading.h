/* What the commands that read a trace share: their filters, their opening and their warnings. */
#pragma once

#include "analyze/corrected_time.h"
#include "analyze/selection.h"
#include "analyze/words.h"
#include "base/json_writer.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/reading/borrowed_trace.h"
#include "cli/reading/function_names.h"
#include "cli/store/stored.h"

/* The first member of every reading command's settings. */
struct rt_reading_settings {
	struct rt_filter filter;
	bool json;
	const char *host;
	/* The invocation's, once a trace has been opened. */
	struct rt_screen screen;
};

extern const struct rt_option rt_filter_options[];
extern const struct rt_option rt_json_options[];

#define RT_READING_HOST_GROUP {NULL, rt_host_options, offsetof(struct rt_reading_settings, host)}

/* The groups of a reading command whose own options are `own`. */
#define RT_READING_GROUPS(own)                                                          \
	(const struct rt_option_group[])                                                \
	{                                                                               \
		{"Options", own, 0}, {NULL, rt_json_options, 0}, RT_READING_HOST_GROUP, \
			{"Filters", rt_filter_options, 0}, {0}                          \
	}

/* An open trace, and the part of it that the filters leave. Zero it, and always close it. */
struct rt_reading {
	struct rt_borrowed_trace borrowed;
	struct rt_trace *trace;
	struct rt_selection selection;
	struct rt_progress_line progress;
};

/* `path` may be a stored trace's id, or NULL for the newest trace. */
RT_MUST_CHECK struct rt_error *rt_reading_open(struct rt_invocation *invocation, const char *path,
					       struct rt_reading *reading);
RT_MUST_CHECK struct rt_error *rt_reading_select(const struct rt_invocation *invocation,
						 struct rt_reading *reading);
void rt_reading_close(struct rt_reading *reading);

typedef struct rt_error *rt_answer(struct rt_selection *selection, const void *settings);

/* All of those, for a command that has `answer` print from one trace. */
RT_MUST_CHECK struct rt_error *rt_read_trace(struct rt_invocation *invocation, const char *path,
					     rt_answer *answer);

/* The operands "[TRACE] [GLOB]". Either may be NULL. */
struct rt_trace_and_pattern {
	const char *path, *pattern;
};

/* A lone operand that is no path, or is a program, is a pattern. */
struct rt_trace_and_pattern rt_trace_and_pattern(const struct rt_invocation *invocation);

/* As rt_read_trace(). An error says so if an operand was taken for a pattern. */
RT_MUST_CHECK struct rt_error *rt_read_trace_for(struct rt_invocation *invocation,
						 struct rt_trace_and_pattern operands,
						 rt_answer *answer);

/*
 * Says on stderr what the answer lacks. Call it after the selection has been walked, and before
 * printing, which a closed pipe may end.
 */
void rt_warn_of_losses(const struct rt_selection *selection);

/* The same, after the trace's first notices and muted functions. */
void rt_warn(const struct rt_selection *selection);

/* Only the notices and the cut files, for an answer that is not made from the events. */
void rt_warn_of_trace(const struct rt_trace *trace);

enum {
	/* Of columns of text, with the space before them. */
	RT_TIME_WIDTH = 9,
	RT_CHANGE_WIDTH = RT_TIME_WIDTH + 1,
	RT_COUNT_WIDTH = 14,
	/* Deeper levels of calls are numbered, so that the output stays linear in the depth. */
	RT_MAX_INDENT = 40,
};

void rt_print_spaces(int count);

/* Prints ASCII text at the right of a column, after one space at least. */
void rt_print_cell(const char *text, int width);

/* A time as such a cell, after `mark`, which is a character or empty. */
struct rt_figure rt_format_time_cell(const char *mark, uint64_t ns);
void rt_print_marked_time(const char *mark, uint64_t ns);

/* Prints a time as such a cell, with '~' if it is below its error. */
void rt_print_estimate(struct rt_estimate estimate);

/* Prints a difference of times as a cell, with its sign. */
void rt_print_change(double ns);

/* The text of those cells. `mark` is a character or none. */
struct rt_figure rt_format_marked_time(const char *mark, uint64_t ns);
struct rt_figure rt_format_estimate(struct rt_estimate estimate);

/* Prints what '~' means. */
void rt_print_estimate_legend(void);

/* The fields "events", "lost_events", "cut" and "muted". */
void rt_json_event_counts(struct rt_json *json, const struct rt_selection *selection);

/* The ids of a process and a thread, either of which may be RT_NONE, and is then 0. */
void rt_json_place(struct rt_json *json, const struct rt_trace *trace, uint32_t process,
		   uint32_t thread);

/* The fields that identify a function. Those that are not known are "" or 0. */
void rt_json_function(struct rt_json *json, const struct rt_trace *trace, uint32_t function);
