/* What a pass over the events would find, for a trace that holds only their summaries. */
#pragma once

#include "analyze/call_paths.h"
#include "analyze/profile.h"
#include "analyze/tallies.h"

/* Adds the paths that the filter leaves. `names` is as for rt_call_paths_move(). */
RT_MUST_CHECK struct rt_error *rt_summary_add_paths(const struct rt_selection *selection,
						    const struct rt_trace *names,
						    struct rt_call_paths *out);

/*
 * Adds to the tallies of a profile, where a function is at its place and any other subject one
 * later. A function gets samples only from processes in which the filter leaves all of its calls,
 * and then only if that holds in each.
 */
RT_MUST_CHECK struct rt_error *rt_summary_add_tallies(const struct rt_selection *selection,
						      enum rt_grouping grouping,
						      struct rt_tallies *out);
