/*
 * Sums a process's blocks as they are recorded, with the walker and the visitors that read stored
 * ones. Its memory follows the functions and the call paths, and not the blocks.
 */
#pragma once

#include "trace/trace.h"

/* A process's tree keeps this many call paths. */
enum {
	RT_SUMMARY_PATH_LIMIT = 500000
};

struct rt_summing;

RT_MUST_CHECK struct rt_error *rt_summing_new(struct rt_summing **out);
void rt_summing_free(struct rt_summing *summing);

struct rt_fresh_block {
	const Rt__Events *events;
	const Rt__Columns *columns;
	/* The columns are not compressed. */
	bool is_plain;
	/* Only its clock and its costs are read. */
	struct rt_trace_process process;
	/* The highest id so far. */
	uint32_t last_function;
};

/* Several threads may add at once. The block's calls and time are added to `thread` too. */
RT_MUST_CHECK struct rt_error *rt_summing_add(struct rt_summing *summing,
					      const struct rt_fresh_block *block,
					      Rt__ThreadSums *thread);

/*
 * The rest are for while none is adding. What was added since the last turn is *recent*; a turn
 * adds that to the *whole*, or else forgets it. Columns are filled as by rt_summary_encode().
 */
RT_MUST_CHECK struct rt_error *rt_summing_encode_recent(struct rt_summing *summing,
							Rt__Summary *out);
RT_MUST_CHECK struct rt_error *rt_summing_turn(struct rt_summing *summing, bool keeps_whole);
RT_MUST_CHECK struct rt_error *rt_summing_encode_whole(const struct rt_summing *summing,
						       Rt__Summary *out);
