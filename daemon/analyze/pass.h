/* One pass over the blocks of a selection, on all cores. */
#pragma once

#include "analyze/walker.h"

/* How much of a block a pass has to read. */
enum rt_need {
	RT_NEED_WALK,
	RT_NEED_CHECKSUM,
	RT_NEED_NOTHING,
};

/* `answer` is shared by the workers; `part` is one worker's own, and starts zeroed. */
struct rt_pass {
	size_t part_size;
	/* Puts the answer in its empty state. */
	struct rt_error *(*reset)(void *answer);
	/* Walks the loaded block. It runs on several threads at once. */
	struct rt_error *(*walk)(void *answer, void *part, struct rt_walker *walker);
	/* Adds a part to the answer at the end, on the caller's thread. */
	struct rt_error *(*merge)(void *answer, void *part);
	void (*free_part)(void *part);
	/* Without it, every piece is walked. */
	enum rt_need (*need_of)(const void *answer, const struct rt_selection *selection,
				size_t piece);
};

/*
 * Only `walk` is required. If blocks prove damaged they become gaps, and the pass starts over
 * without them, so that none of their events is in the answer.
 */
RT_MUST_CHECK struct rt_error *rt_pass_run(struct rt_selection *selection,
					   const struct rt_pass *pass, void *answer);
