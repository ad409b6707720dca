/* What the viewer is told of a trace. view/page/data.js describes the same from the other side. */
#pragma once

#include <stdio.h>

#include "analyze/gaps.h"
#include "analyze/longest_calls.h"
#include "analyze/profile.h"
#include "analyze/pruned_tree.h"

struct rt_view_data {
	struct rt_selection *selection;
	/* What to call the trace in a command. */
	const char *trace_name;
	/* The --host that it came from, or NULL. */
	const char *source;
	/* The lines that the text commands print on stderr. It is freed with the rest. */
	char *notes;

	rt_profile profile;
	struct rt_pruned_tree tree;
	struct rt_longest_calls longest;
	rt_timed_gaps gaps;
	/* The calls of the selection that are not among the longest. */
	uint64_t calls_left_out;
	/* For each function of the trace, its number in the page: 1 for the profile's first row. */
	uint32_t *numbers;
	/* The names in the tree that have no row. The first is number 0, and the rest follow the
	 * rows. */
	rt_texts stand_ins;
};

/* Fills the second group of fields. Free `data` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_view_data_gather(struct rt_view_data *data, size_t most_calls,
						   size_t most_paths);
void rt_view_data_free(struct rt_view_data *data);

/* An rt_file_filler: prints a gathered rt_view_data as JSON. */
struct rt_error *rt_view_data_write(FILE *out, void *context);
