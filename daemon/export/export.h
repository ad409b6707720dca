/* Writes a trace in the formats of other tools. A format is a file, and a row in the table. */
#pragma once

#include <stdio.h>

#include "analyze/selection.h"

enum rt_weight {
	RT_WEIGHT_TIME,
	RT_WEIGHT_CALLS,
};

struct rt_export {
	struct rt_selection *selection;
	enum rt_weight weight;
	/* Called once it is known what the trace lacks, and before the first byte is written. */
	void (*warn)(const struct rt_selection *selection);
};

/* The caller checks `out` for errors. A format stops early when it sees one. */
typedef struct rt_error *rt_export_format(const struct rt_export *job, FILE *out);

/* A line for each stack: its names, outermost first and joined by ';', and then its weight. */
rt_export_format rt_export_folded;

/* The table, and its names in the same order. */
static rt_export_format *const rt_export_formats[] = {rt_export_folded};
#define RT_EXPORT_FORMAT_NAMES "folded"
