#include "trace/write/block_cut.h"

#include <sys/param.h>

static struct rt_error *begin_half(const struct rt_replay *replay, bool is_fast,
				   struct rt_block_builder *half)
{
	half->columns.ticks = replay->ticks;
	half->columns.events = replay->events;
	half->stalled = replay->stalled;
	rt_block_begin(half);
	RT_VECTOR_EACH (frame, &replay->stack) {
		RT_TRY(rt_block_add_open_frame(half, &frame->open));
		if (is_fast)
			RT_TRY(rt_block_add_open_untimed(half,
							 replay->untimed + frame->untimed_offset));
	}
	return NULL;
}

/* A stall lets the time up to the cut pass. It takes its share of one that the cut goes through. */
static struct rt_error *end_first_half(struct rt_replay *replay, uint64_t ticks,
				       struct rt_block_builder *half)
{
	uint64_t stall = replay->op == RT_OP_STALL ? rt_replay_detail(replay, 0) : 0;
	uint64_t share = stall - MIN(stall, replay->op_ticks - ticks);
	if (share)
		replay->details.items[0] -= share;
	replay->ticks = ticks;
	replay->stalled += share;
	return rt_block_add(half, RT_OP_STALL, ticks, &share, 1);
}

struct rt_error *rt_block_cut(struct rt_replay *replay, uint64_t ticks, bool is_fast,
			      struct rt_block_builder halves[static 2])
{
	struct rt_block_builder *half = halves;
	RT_TRY(begin_half(replay, is_fast, half));
	while (rt_replay_has_more(replay)) {
		RT_TRY(rt_replay_read(replay));
		if (half == halves && replay->op_ticks > ticks) {
			RT_TRY(end_first_half(replay, ticks, half));
			RT_TRY(begin_half(replay, is_fast, ++half));
		}
		RT_TRY(rt_block_add(half, replay->op, replay->op_ticks, replay->details.items,
				    replay->details.count));
		if (half == halves)
			RT_TRY(rt_replay_apply(replay));
		else
			replay->ticks = replay->op_ticks;
	}
	return NULL;
}
