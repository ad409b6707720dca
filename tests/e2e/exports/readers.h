/* Exports traces, and has each format's real reader open the files. */
#pragma once

#include "support/command.h"
#include "support/json.h"

enum rt_reader {
	RT_READ_PERFETTO,
	RT_READ_CHROME,
	RT_READ_SPEEDSCOPE,
	RT_READ_PPROF,
	RT_READ_FOLDED,
	RT_READ_CSV,
	RT_READ_CSV_CALLS,
	RT_READER_COUNT,
};

/* The options that choose the reader's format. */
const char *const *rt_format_options(enum rt_reader reader);

/* Returns the path of a new file, beside which is whatever else the reader needs. */
const char *rt_export_for(enum rt_reader reader, const char *trace, const char *const *filter);

/* A reader is slow to start, so it takes many files. These give an answer for each, with "rows". */

/* A row has a function's "name", "calls", "self_ns" and "total_ns". */
json_object **rt_read_functions(enum rt_reader reader, const char *const *files);
json_object **rt_query_timelines(const char *sql, const char *const *files);

/* A sorted line for each function in the array at `key` that has any figure. */
const char *rt_function_lines(json_object *answer, const char *key);
