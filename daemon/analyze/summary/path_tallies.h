/* The tallies that a set of call paths implies: all but those of single calls. */
#pragma once

#include "analyze/call_paths.h"
#include "analyze/tallies.h"

/* Puts functions in groups, such as modules. */
struct rt_function_groups {
	/* For each function. */
	const uint32_t *group_of;
	/* For each group. Only `open` is used, and is left as it was. */
	struct rt_tally *tallies;
};

/*
 * Adds to the tally of each function. With `groups`, which may be NULL, a function's total and its
 * untimed calls are its share of its group's, so that they can be added up.
 */
RT_MUST_CHECK struct rt_error *rt_tally_paths(const struct rt_call_paths *paths,
					      const struct rt_function_groups *groups,
					      struct rt_tally *functions);
