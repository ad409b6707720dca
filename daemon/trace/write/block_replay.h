/* Steps through the ops of a block that this process has encoded, and keeps the thread's stack. */
#pragma once

#include "trace/read/decoder.h"

struct rt_replayed_frame {
	struct rt_open_frame open;
	/* Its untimed events so far are the replay's, and this many more. It may wrap around. */
	uint64_t untimed_offset;
};

/* A zeroed one is ready for rt_replay_begin(), and may be used for one block after another. */
struct rt_replay {
	struct rt_decoder decoder;
	struct rt_varints long_deltas, details_column;
	size_t next;
	/* The thread, after the ops that have been applied. `untimed` counts from the block's
	 * start. */
	uint64_t ticks, events, stalled, untimed;
	RT_VECTOR(struct rt_replayed_frame) stack;

	/* The op that has been read, and is yet to be applied. */
	uint32_t op;
	uint64_t op_ticks;
	rt_numbers details;
};

RT_MUST_CHECK struct rt_error *rt_replay_begin(struct rt_replay *replay, const Rt__Events *events,
					       const Rt__Columns *columns);

static inline bool rt_replay_has_more(const struct rt_replay *replay)
{
	return replay->next < replay->decoder.deltas.count;
}

/* Call these two in turn, while it has more. */
RT_MUST_CHECK struct rt_error *rt_replay_read(struct rt_replay *replay);
RT_MUST_CHECK struct rt_error *rt_replay_apply(struct rt_replay *replay);

/* 0 if the op has none at this place. */
static inline uint64_t rt_replay_detail(const struct rt_replay *replay, size_t place)
{
	return place < replay->details.count ? replay->details.items[place] : 0;
}

void rt_replay_free(struct rt_replay *replay);
