/* Writes a trace in the formats of other tools. A format is a file, and a row in the table. */
#pragma once

#include <stdio.h>

#include "analyze/selection.h"

enum rt_weight {
	RT_WEIGHT_TIME,
	RT_WEIGHT_CALLS,
};

/* What a row of a table stands for. */
enum rt_rows {
	RT_ROWS_FUNCTIONS,
	RT_ROWS_CALLS,
};

struct rt_export {
	struct rt_selection *selection;
	enum rt_weight weight;
	enum rt_rows rows;
	/* Called once it is known what the trace lacks, and before the first byte is written. */
	void (*warn)(const struct rt_selection *selection);
	/* Tells the user, also before the first byte, that the result will not fit its viewer. */
	RT_PRINTF(1) void (*advise)(const char *format, ...);
};

/* The caller checks `out` for errors. A format stops early when it sees one. */
typedef struct rt_error *rt_export_writer(const struct rt_export *job, FILE *out);

/* Timelines: every call, at its raw time. */
rt_export_writer rt_export_perfetto, rt_export_chrome;
/* Profiles, in corrected time. */
rt_export_writer rt_export_speedscope, rt_export_pprof, rt_export_folded;
rt_export_writer rt_export_csv;

struct rt_export_format {
	rt_export_writer *write;
	bool is_binary, has_weight, has_rows;
};

/* The table, and its names in the same order. */
static const struct rt_export_format rt_export_formats[] = {
	{rt_export_perfetto, .is_binary = true},
	{rt_export_chrome, .is_binary = false},
	{rt_export_speedscope, .has_weight = true},
	{rt_export_pprof, .is_binary = true, .has_weight = true},
	{rt_export_folded, .has_weight = true},
	{rt_export_csv, .has_weight = true, .has_rows = true},
};
#define RT_EXPORT_FORMAT_NAMES "perfetto|chrome|speedscope|pprof|folded|csv"
