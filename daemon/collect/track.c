#include "collect/track.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/overflows.h"
#include "collect/ring_reader.h"

enum {
	BLOCK_OPS = 1 << 16,
	/* A deep stack is repeated in each block, so its blocks are longer. */
	OPS_FOR_EACH_OPEN_FRAME = 4,
	BUILDING_BUDGET_BYTES = 64 << 20,
};

static struct rt_error *open_block(struct rt_track *track)
{
	rt_block_begin(&track->block);
	track->block_is_open = true;
	for (size_t i = 1; i <= track->depth; i++) {
		const struct rt_frame *frame = &track->frames[i];
		const struct rt_open_frame stored = rt_frame_as_stored(frame);
		RT_TRY(rt_block_add_open_frame(&track->block, &stored));
		if (track->process->is_fast)
			RT_TRY(rt_block_add_open_untimed(
				&track->block, track->block.columns.untimed - frame->untimed +
						       frame->earlier_untimed));
	}
	return NULL;
}

struct rt_error *rt_track_reserve(struct rt_track *track, size_t ops, size_t frames)
{
	if (track->depth + 1 + frames > track->capacity) {
		RT_TRY(rt_vector_grow((void *)&track->frames, &track->capacity,
				      track->depth + 1 + frames, sizeof(*track->frames)));
		track->frames[0] = (struct rt_frame){.callee = rt_stored_callee(UINT32_MAX)};
	}
	if (!track->block_is_open)
		RT_TRY(open_block(track));
	return rt_block_reserve(&track->block, ops);
}

static struct rt_error *add_op(struct rt_track *track, uint32_t op, uint64_t ticks,
			       const uint64_t *details, size_t detail_count)
{
	RT_TRY(rt_track_reserve(track, 1, 1));
	return rt_block_add(&track->block, op, ticks, details, detail_count);
}

struct rt_error *rt_track_mark(struct rt_track *track, enum rt_op op, uint64_t ticks,
			       uint64_t detail)
{
	return add_op(track, op, ticks, &detail, 1);
}

static void push(struct rt_track *track, const struct rt_frame *frame, enum rt_frame_origin origin)
{
	struct rt_frame *top = &track->frames[++track->depth];
	*top = *frame;
	top->origin = origin;
	top->ticks = track->block.columns.ticks;
	top->events = track->block.columns.events;
	top->untimed = track->block.columns.untimed;
	top->stalled = track->block.stalled;
}

struct rt_error *rt_track_enter(struct rt_track *track, const struct rt_frame *frame,
				uint64_t ticks)
{
	RT_TRY(add_op(track, RT_OP_ENTER + rt_stored_callee(frame->callee), ticks, NULL, 0));
	push(track, frame, RT_FRAME_CALLED);
	return NULL;
}

struct rt_error *rt_track_reopen(struct rt_track *track, const struct rt_frame *frame,
				 enum rt_frame_origin origin, uint64_t ticks)
{
	const uint64_t details[] = {rt_stored_callee(frame->callee), origin, frame->earlier_ticks,
				    frame->earlier_events, frame->earlier_untimed};
	RT_TRY(add_op(track, RT_OP_REOPEN, ticks, details,
		      origin == RT_FRAME_RESUMED ? RT_COUNT(details) - !frame->earlier_untimed
						 : 2));
	push(track, frame, origin);
	if (frame->callee & RT_CALLEE_LEAVELESS)
		track->leaveless_depth = track->depth;
	return NULL;
}

struct rt_error *rt_track_leave(struct rt_track *track, uint64_t ticks, const uint64_t *exception)
{
	enum rt_op returns = track->is_in_untimed_event ? RT_OP_UNTIMED_LEAVE : RT_OP_LEAVE;
	RT_TRY(add_op(track, exception ? RT_OP_THROWN_LEAVE : returns, ticks, exception,
		      exception != NULL));
	track->depth--;
	return NULL;
}

struct rt_frame rt_track_suspended_frame(const struct rt_track *track, size_t depth, uint64_t ticks)
{
	struct rt_frame frame = track->frames[depth];
	frame.earlier_ticks += ticks - frame.ticks - (track->block.stalled - frame.stalled);
	frame.earlier_events += track->block.columns.events - frame.events;
	frame.earlier_untimed += track->block.columns.untimed - frame.untimed;
	return frame;
}

struct rt_error *rt_track_close_to(struct rt_track *track, size_t depth,
				   enum rt_close_reason reason, uint64_t ticks)
{
	for (; track->depth > depth; track->depth--) {
		/* Its target may well have returned long before. */
		const bool is_over =
			reason == RT_CLOSE_UNWOUND && rt_track_top(track)->callee & RT_CALLEE_TAIL;
		const uint64_t details[] = {is_over ? RT_CLOSE_TAIL_CALL : reason, true};
		RT_TRY(add_op(track, RT_OP_CLOSE, ticks, details, 1 + track->is_in_untimed_event));
	}
	return NULL;
}

struct rt_error *rt_track_lose_callers(struct rt_track *track, uint64_t ticks)
{
	const struct rt_frame unknown = {.callee = RT_UNKNOWN_CALLERS << RT_CALLEE_SHIFT};
	return rt_track_reopen(track, &unknown, RT_FRAME_INHERITED, ticks);
}

static void account_for_memory(struct rt_track *track)
{
	size_t bytes = rt_block_footprint(&track->block);
	if (bytes != track->building_bytes)
		track->process->recording->building_bytes += bytes - track->building_bytes;
	track->building_bytes = bytes;
}

struct rt_error *rt_process_write_gap(struct rt_process_state *process,
				      struct rt_written_thread *thread, Rt__Gap *gap)
{
	rt_summarizer_gap(&process->summarizer, gap);
	return rt_summarizer_is_kept(&process->summarizer)
		       ? NULL
		       : rt_segment_writer_gap(process->writer, thread, gap);
}

static struct rt_error *write_gap(struct rt_track *track, Rt__GapCause cause, uint64_t lost,
				  uint64_t start_ticks, uint64_t end_ticks)
{
	Rt__Gap gap = RT__GAP__INIT;
	gap.cause = cause;
	gap.lost_events = lost;
	gap.start_ticks = start_ticks;
	gap.end_ticks = end_ticks;
	/* Depth costs no event. */
	if (cause == RT__GAP_CAUSE__GAP_LIMIT)
		(lost ? rt_tell_of_site_limit : rt_tell_of_depth_limit)(track->process);
	return rt_process_write_gap(track->process, &track->thread, &gap);
}

static struct rt_error *encode_block(struct rt_track *track)
{
	struct rt_process_state *process = track->process;
	rt_probe_cost_add_bound(&process->probe_cost, track->fastest_pace);
	if (process->is_fast) {
		rt_probe_cost_add_untimed_bound(&process->probe_cost, &track->block);
		RT_TRY(rt_tiny_learn(track));
	}
	RT_TRY(rt_probe_cost_write(&process->probe_cost, process->writer));

	struct rt_block_encoder *encoder;
	RT_TRY(rt_encoders_borrow(&process->recording->encoders, &encoder));
	Rt__Events events;
	Rt__Columns columns;
	bool is_stored = !rt_summarizer_is_kept(&process->summarizer);
	struct rt_error *err = (is_stored ? rt_block_encode : rt_block_lay_out)(
		encoder, &track->block, &events, &columns);
	if (!err)
		err = rt_summarizer_block(&process->summarizer, &track->thread, &events, &columns);
	if (!err && is_stored)
		err = rt_segment_writer_block(process->writer, &track->thread, &events, &columns);
	if (!err && process->triggers)
		err = rt_triggers_scan(process->triggers, track, &events, &columns);
	rt_encoders_return(&process->recording->encoders, encoder);
	return err;
}

static struct rt_error *write_block(struct rt_track *track)
{
	if (track->block.columns.count)
		RT_TRY(encode_block(track));
	track->block_is_open = false;
	for (size_t cause = 0; cause < RT_COUNT(track->unplaced); cause++) {
		uint64_t ticks = track->block.columns.ticks;
		if (track->unplaced[cause])
			RT_TRY(write_gap(track, cause, track->unplaced[cause], ticks, ticks));
		track->unplaced[cause] = 0;
	}
	return NULL;
}

struct rt_error *rt_track_gap(struct rt_track *track, Rt__GapCause cause, uint64_t lost,
			      uint64_t ticks)
{
	uint64_t last = track->block.columns.ticks;
	track->tail_jump = (struct rt_tail_jump){.spent_events = track->block.columns.events};
	RT_TRY(rt_async_abandon(track, RT_CLOSE_GAP, last));
	RT_TRY(rt_track_close_to(track, 0, RT_CLOSE_GAP, last));
	RT_TRY(write_block(track));
	track->block.columns.ticks = MAX(ticks, last);
	return write_gap(track, cause, lost, last, track->block.columns.ticks);
}

struct rt_error *rt_track_write(struct rt_track *track)
{
	RT_TRY(write_block(track));
	rt_block_release(&track->block);
	account_for_memory(track);
	return NULL;
}

struct rt_error *rt_track_write_if_full(struct rt_track *track)
{
	account_for_memory(track);
	if (track->block.values.bytes > RT_FULL_VALUE_BYTES)
		return write_block(track);
	size_t ops = track->block.columns.count;
	if (ops < track->depth * OPS_FOR_EACH_OPEN_FRAME && ops < (size_t)BLOCK_OPS * 16)
		return NULL;
	if (track->process->recording->building_bytes > BUILDING_BUDGET_BYTES)
		return rt_track_write(track);
	/* Short of the round number, so that the next ring block does not double the columns. */
	return ops > BLOCK_OPS - 2 * RT_MAX_BLOCK_RECORDS ? write_block(track) : NULL;
}

struct rt_error *rt_track_snapshot(struct rt_track *track, uint64_t ticks, struct rt_chunk **out)
{
	RT_TRY(rt_track_mark(track, RT_OP_STALL, 0, 0));
	struct rt_encoders *encoders = &track->process->recording->encoders;
	struct rt_block_encoder *encoder;
	RT_TRY(rt_encoders_borrow(encoders, &encoder));
	Rt__Events events;
	Rt__Columns columns;
	struct rt_error *err = rt_block_encode(encoder, &track->block, &events, &columns);
	events.start_ticks = events.end_ticks = ticks;
	events.is_snapshot = true;
	if (!err)
		err = rt_chunk_of_block(&track->thread, &events, &columns, out);
	rt_encoders_return(encoders, encoder);
	return err ?: rt_track_write(track);
}

void rt_track_destroy(struct rt_track *track)
{
	rt_block_release(&track->block);
	account_for_memory(track);
	rt_async_stack_free(&track->async);
	free(track->frames);
}
