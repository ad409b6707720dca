/* Pairs the functions of two traces by name, so that addresses, lines and paths may differ. */
#pragma once

#include "analyze/profile.h"

enum rt_side {
	RT_OLD,
	RT_NEW,
	RT_SIDE_COUNT,
};

struct rt_match {
	/*
	 * For each side: its rows, of which there may be none. Several are functions that differ
	 * in no more than their line, or the folder of their module.
	 */
	const struct rt_profile_row **rows[RT_SIDE_COUNT];
	size_t counts[RT_SIDE_COUNT];
};

/* A zeroed one can be filled or freed. It borrows from the profiles. */
struct rt_matching {
	RT_VECTOR(struct rt_match) matches;
	RT_VECTOR(const struct rt_profile_row *) rows;
};

/* Every row of both profiles, which are by function, is in one match. */
RT_MUST_CHECK struct rt_error *rt_match_functions(struct rt_trace *const traces[RT_SIDE_COUNT],
						  const rt_profile profiles[RT_SIDE_COUNT],
						  struct rt_matching *matching);

void rt_matching_free(struct rt_matching *matching);
