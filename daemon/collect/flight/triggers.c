#include "collect/flight/triggers.h"

#include <sys/param.h>

#include "collect/track.h"

/* Between two polls. Later ones are only counted, unless they are the longest. */
enum {
	MOST_FOUND = 4096
};

struct rt_error *rt_triggers_init(struct rt_triggers *triggers, const struct rt_flight_plan *plan,
				  double ticks_per_ns)
{
	triggers->least_limit_ticks = UINT64_MAX;
	RT_VECTOR_EACH (trigger, &plan->triggers) {
		uint64_t limit = (uint64_t)((double)trigger->limit_ns * ticks_per_ns) ?: 1;
		RT_TRY(RT_VECTOR_PUSH(&triggers->limit_ticks, limit));
		RT_TRY(RT_VECTOR_PUSH(&triggers->calls, 0));
		triggers->least_limit_ticks = MIN(triggers->least_limit_ticks, limit);
	}
	return NULL;
}

void rt_triggers_free(struct rt_triggers *triggers)
{
	rt_vector_free(&triggers->limit_ticks);
	rt_vector_free(&triggers->calls);
	rt_vector_free(&triggers->found);
	rt_replay_free(&triggers->replay);
}

/* With the earlier slices of a fiber's call. */
static uint64_t length_at(const struct rt_open_frame *frame, uint64_t ticks)
{
	return ticks - MIN(ticks, frame->ticks) + frame->earlier_ticks;
}

/* One more than its place, or 0. An async method is left to async_triggers.h. */
static uint32_t trigger_of(const struct rt_track *track, uint32_t function)
{
	struct rt_site_table *sites = &track->process->sites;
	RT_LOCK(&sites->lock);
	const struct rt_known_function *known = sites->functions.functions.items;
	return function && !known[function - 1].async_kind ? known[function - 1].trigger : 0;
}

struct rt_error *rt_triggers_add(struct rt_triggers *triggers, const struct rt_fired_call *call,
				 uint64_t length)
{
	triggers->calls.items[call->trigger] += !call->is_known;
	if (triggers->found.count >= MOST_FOUND && !call->is_known &&
	    length / 2 <= triggers->longest_found_ticks)
		return NULL;
	triggers->longest_found_ticks = MAX(triggers->longest_found_ticks, length);
	return RT_VECTOR_PUSH(&triggers->found, *call);
}

/* `call` has its depth, its end and how it stands. */
static struct rt_error *judge(struct rt_triggers *triggers, const struct rt_track *track,
			      const struct rt_open_frame *frame, struct rt_fired_call call)
{
	call.function = (uint32_t)(frame->callee >> RT_CALLEE_SHIFT);
	uint32_t trigger = trigger_of(track, call.function);
	/* When an inherited call began is not known, and its end may not be seen. */
	if (!trigger || frame->origin == RT_FRAME_INHERITED)
		return NULL;
	call.trigger = trigger - 1;
	const uint64_t limit = triggers->limit_ticks.items[call.trigger];
	const uint64_t length = length_at(frame, call.end_ticks);
	const struct rt_trigger_poll *poll = &track->trigger_poll;
	const uint64_t polled = length_at(frame, poll->ticks);
	call.is_known =
		frame->ticks <= poll->op_ticks && frame->events <= poll->events && polled >= limit;
	bool is_news =
		call.is_known ? !call.is_open || rt_has_doubled(polled, length) : length >= limit;
	if (frame->earlier_ticks >= limit || !is_news)
		return NULL;
	call.thread = track->thread.id;
	call.tid = track->thread.tid;
	call.start_ticks = frame->ticks;
	call.end_ticks = MAX(call.end_ticks, call.start_ticks);
	return rt_triggers_add(triggers, &call, length);
}

/* A poll may have overtaken a leave that was being written, and taken its call for slow. */
static bool may_be_slow(const struct rt_triggers *triggers, const struct rt_track *track,
			const struct rt_open_frame *frame, uint64_t ticks)
{
	return length_at(frame, MAX(ticks, track->trigger_poll.ticks)) >=
	       triggers->least_limit_ticks;
}

static bool may_end_slow_call(const struct rt_triggers *triggers, const struct rt_track *track)
{
	const struct rt_block_builder *block = &track->block;
	uint64_t end = block->columns.ticks;
	/* A resumed frame brings the time of its earlier slices. */
	if (may_be_slow(triggers, track, &(struct rt_open_frame){.ticks = block->start_ticks},
			end) ||
	    track->process->parking.last_stack_id || track->process->async.last_id)
		return true;
	if (!block->depth)
		return false;
	struct rt_varints column = {block->opening_stack.items,
				    block->opening_stack.items + block->opening_stack.count, false};
	struct rt_open_frame frame = {0};
	for (uint32_t depth = 1; depth <= block->depth; depth++) {
		rt_next_open_frame(&column, &frame);
		/* The outermost that has ended is the oldest. */
		if (depth > track->depth || track->frames[depth].ticks != frame.ticks ||
		    track->frames[depth].events != frame.events)
			return may_be_slow(triggers, track, &frame, end);
	}
	return false;
}

struct rt_error *rt_triggers_scan(struct rt_triggers *triggers, const struct rt_track *track,
				  const Rt__Events *events, const Rt__Columns *columns)
{
	if (!may_end_slow_call(triggers, track))
		return NULL;
	RT_LOCK(&triggers->lock);
	struct rt_replay *replay = &triggers->replay;
	RT_TRY(rt_replay_begin(replay, events, columns));
	while (rt_replay_has_more(replay)) {
		RT_TRY(rt_replay_read(replay));
		size_t depth = replay->stack.count;
		if (rt_op_ends_frame(replay->op) &&
		    may_be_slow(triggers, track, &replay->stack.items[depth - 1].open,
				replay->op_ticks)) {
			const struct rt_fired_call call = {
				.depth = depth,
				.end_ticks = replay->op_ticks,
				.has_returned = replay->op != RT_OP_CLOSE ||
						rt_replay_detail(replay, 0) == RT_CLOSE_UNWOUND,
			};
			RT_TRY(judge(triggers, track, &replay->stack.items[depth - 1].open, call));
		}
		RT_TRY(rt_replay_apply(replay));
	}
	return NULL;
}

struct rt_error *rt_triggers_poll(struct rt_triggers *triggers, struct rt_track *track,
				  uint64_t ticks)
{
	RT_LOCK(&triggers->lock);
	for (uint32_t depth = 1; depth <= track->depth; depth++) {
		const struct rt_open_frame frame = rt_frame_as_stored(&track->frames[depth]);
		if (length_at(&frame, ticks) >= triggers->least_limit_ticks)
			RT_TRY(judge(triggers, track, &frame,
				     (struct rt_fired_call){
					     .depth = depth, .end_ticks = ticks, .is_open = true}));
	}
	track->trigger_poll = (struct rt_trigger_poll){ticks, track->block.columns.ticks,
						       track->block.columns.events};
	return NULL;
}

rt_fired_calls rt_triggers_take(struct rt_triggers *triggers)
{
	RT_LOCK(&triggers->lock);
	rt_fired_calls found = triggers->found;
	triggers->found = (rt_fired_calls){0};
	triggers->longest_found_ticks = 0;
	return found;
}
