/*
 * The first step of an export: reads the selection, warns of what it lacks, and if the result will
 * be too large for its viewer, works out a filter that makes it fit.
 */
#pragma once

#include "analyze/tree.h"
#include "export/export.h"

/*
 * A browser tab has about 2 GB. Perfetto 47 took 1.7 GB for 4.4 million calls, and 1.2 GB for 1.9
 * million as JSON; speedscope 1.25 took 660 MB for a million. pprof takes 45 bytes a frame, and
 * flamegraph.pl holds its whole input.
 */
struct rt_viewer {
	const char *name;
	/* Slices; or for a format of stacks, the frames of them all. */
	uint64_t capacity;
	/* 0 for any. */
	uint32_t most_depth;
};

/* For a format that is written from slices. */
RT_MUST_CHECK struct rt_error *rt_prepare_slices(const struct rt_export *job,
						 const struct rt_viewer *viewer);

/* For a format that spells out each node's stack. Free `tree` even after a failure. */
RT_MUST_CHECK struct rt_error *rt_prepare_stacks(const struct rt_export *job,
						 const struct rt_viewer *viewer,
						 enum rt_tree_identity identity,
						 struct rt_tree *tree);
