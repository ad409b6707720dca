/* Runs `ringtrace record`, and asks questions of the trace. `options` may always be NULL. */
#pragma once

#include "support/command.h"
#include "support/json.h"

/* The smallest ring, which wraps every few dozen events. */
#define RT_TINY_RING RT_ARGV("--ring-size", "1K")

struct rt_recording {
	const char *trace;
	struct rt_test_result result;
};

/* A path in the scratch directory that no trace has yet. */
const char *rt_new_trace_path(void);

const char *const *rt_record_command(const char *trace, const char *const *options,
				     const char *const *command);

struct rt_recording rt_record(const char *const *options, const char *const *command);

/* Also runs the command untraced, and expects the same output and exit status. */
struct rt_recording rt_record_unharmed(const char *const *options, const char *const *command);

/* Runs a reading command with --json, which must succeed. */
json_object *rt_ask(const char *command, const char *trace, const char *const *options);

/* The report's one row for this name. */
json_object *rt_function(json_object *report, const char *name);

/* Each line of `counts` is a function's name and its calls. The report must agree. */
void rt_expect_counts(const char *trace, const char *counts);

/* Records a program that prints such counts. They must agree, and nothing may be lost. */
struct rt_recording rt_expect_own_counts(const char *const *options, const char *const *command);

void rt_expect_nothing_lost(const char *trace);

/* Expects a failure with this status, nothing on stdout, and each of `words` on stderr. */
void rt_expect_refusal(struct rt_test_result result, int status, const char *const *words);

/* The paths of the trace's segment files that hold calls; NULL-terminated. */
const char *const *rt_segment_paths(const char *trace);
