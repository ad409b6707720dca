/* Stands between the walker and a visitor, and lets through the calls that the filter leaves. */
#pragma once

#include "analyze/pass.h"

/* rt_pass_run(), after whatever the filter needs to be found out first. */
RT_MUST_CHECK struct rt_error *rt_sifted_pass_run(struct rt_selection *selection,
						  const struct rt_pass *pass, void *answer);

/* Counts the selection's events, and finds the blocks whose checksum is wrong. */
RT_MUST_CHECK struct rt_error *rt_selection_verify(struct rt_selection *selection);

/* Visits the loaded block's calls that the filter leaves, clipped to the time range. */
RT_MUST_CHECK struct rt_error *rt_sift(struct rt_walker *walker, const struct rt_visitor *visitor,
				       void *context);

/* The same, without the sieve's cost where nothing would be held back. */
RT_INLINE struct rt_error *rt_visit(struct rt_walker *walker, const struct rt_visitor *visitor,
				    void *context)
{
	return walker->selection->sifts ? rt_sift(walker, visitor, context)
					: rt_walk(walker, visitor, context);
}
