#include "trace/write/block_replay.h"

struct rt_error *rt_replay_begin(struct rt_replay *replay, const Rt__Events *events,
				 const Rt__Columns *columns)
{
	struct rt_decoder *decoder = &replay->decoder;
	const struct rt_trace_block block = rt_block_of(events);
	RT_TRY(rt_decode_columns(decoder, columns, &block));
	replay->long_deltas = rt_varints_of(&decoder->long_deltas);
	replay->details_column = rt_varints_of(&decoder->details);
	replay->next = replay->stack.count = replay->untimed = 0;
	replay->ticks = events->start_ticks;
	replay->events = events->events_before;
	replay->stalled = events->stalled_before;

	struct rt_varints stack = rt_varints_of(&decoder->opening_stack);
	struct rt_varints untimed = rt_varints_of(&decoder->opening_untimed);
	struct rt_replayed_frame frame = {0};
	while (replay->stack.count < events->depth) {
		rt_next_open_frame(&stack, &frame.open);
		frame.untimed_offset = rt_next_varint(&untimed);
		RT_TRY(RT_VECTOR_PUSH(&replay->stack, frame));
	}
	return NULL;
}

struct rt_error *rt_replay_read(struct rt_replay *replay)
{
	const struct rt_decoder *decoder = &replay->decoder;
	uint8_t delta = decoder->deltas.items[replay->next];
	replay->op = rt_op_at(decoder->ops.items + replay->next++ * decoder->op_width,
			      decoder->op_width);
	replay->op_ticks = replay->ticks +
			   (delta == RT_LONG_DELTA ? rt_next_varint(&replay->long_deltas) : delta);
	replay->details.count = 0;
	uint64_t count =
		rt_op_has_details(replay->op) ? rt_next_varint(&replay->details_column) : 0;
	while (count--)
		RT_TRY(RT_VECTOR_PUSH(&replay->details, rt_next_varint(&replay->details_column)));
	return NULL;
}

struct rt_error *rt_replay_apply(struct rt_replay *replay)
{
	uint32_t op = replay->op;
	replay->ticks = replay->op_ticks;
	replay->events += rt_op_is_event(op);
	replay->untimed += rt_op_is_untimed(op, rt_replay_detail(replay, 0));
	if (op == RT_OP_STALL)
		replay->stalled += rt_replay_detail(replay, 0);
	if (rt_op_ends_frame(op))
		replay->stack.count--;
	if (op < RT_OP_ENTER && op != RT_OP_REOPEN)
		return NULL;
	/* An enter has no details, and so the origin RT_FRAME_CALLED and no earlier slices. */
	const struct rt_open_frame open = {
		.callee = op == RT_OP_REOPEN ? rt_replay_detail(replay, 0) : op - RT_OP_ENTER,
		.origin = rt_replay_detail(replay, 1),
		.ticks = replay->ticks,
		.events = replay->events,
		.stalled = replay->stalled,
		.earlier_ticks = rt_replay_detail(replay, 2),
		.earlier_events = rt_replay_detail(replay, 3),
	};
	return RT_VECTOR_PUSH(
		&replay->stack,
		(struct rt_replayed_frame){open, rt_replay_detail(replay, 4) - replay->untimed});
}

void rt_replay_free(struct rt_replay *replay)
{
	rt_decoder_free(&replay->decoder);
	rt_vector_free(&replay->stack);
	rt_vector_free(&replay->details);
}
