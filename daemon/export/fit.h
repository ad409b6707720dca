/*
 * The first step of an export: reads the selection, warns of what it lacks, and if the result will
 * be too large for its viewer, works out a filter that makes it fit.
 */
#pragma once

#include "analyze/tree.h"
#include "export/export.h"

/* docs/export.md says where the limits come from. */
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
