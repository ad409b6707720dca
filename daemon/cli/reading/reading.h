/* What the commands that read a trace share: their filters, and their opening of it. */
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
