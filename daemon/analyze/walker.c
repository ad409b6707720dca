#include "analyze/walker.h"

#include <sys/param.h>

/* Nearly all long deltas are shorter, and are not looked into. */
enum {
	LEAST_PREEMPTED_TICKS = 2048
};

static void set_process(struct rt_walker *walker, const struct rt_trace_process *process)
{
	walker->process = process;
	for (unsigned delta = 0; delta < RT_LONG_DELTA; delta++)
		walker->steps[delta] = rt_correct(process, delta, 1, 0);
	walker->untimed_step = rt_correct(process, 0, 1, 1);
}

static struct rt_error *set_piece(struct rt_walker *walker, struct rt_piece *piece)
{
	const struct rt_trace_block *block = piece->block;
	walker->piece = piece;
	walker->frames.count = 1 + MIN((size_t)block->depth + block->op_count, RT_MAX_DEPTH);
	return RT_VECTOR_RESERVE(&walker->frames, walker->frames.count);
}

struct rt_error *rt_walker_load(struct rt_walker *walker, struct rt_piece *piece)
{
	const struct rt_trace *trace = walker->selection->trace;
	const struct rt_trace_process *process = rt_trace_process_of(trace, piece->block->thread);
	if (process->is_summary)
		return rt_error_needs_events("this command");
	if (process != walker->process) {
		set_process(walker, process);
		walker->range = rt_selection_range(walker->selection, process);
	}
	walker->preemptions = walker->selection->omits_preempted
				      ? rt_line_of(trace->waits, piece->block->thread)
				      : NULL;
	RT_TRY(rt_decode_block(&walker->decoder, trace, piece->block));
	return set_piece(walker, piece);
}

struct rt_error *rt_walker_take(struct rt_walker *walker, const struct rt_trace_process *process,
				struct rt_piece *piece, const Rt__Columns *columns)
{
	set_process(walker, process);
	RT_TRY(rt_decode_columns(&walker->decoder, columns, piece->block));
	return set_piece(walker, piece);
}

void rt_walker_free(struct rt_walker *walker)
{
	rt_decoder_free(&walker->decoder);
	rt_vector_free(&walker->frames);
	rt_vector_free(&walker->shown);
	rt_vector_free(&walker->endings);
}

/* From a callee as a file has it to one of the whole trace. */
static struct rt_error *translate(const struct rt_walker *walker, uint64_t stored, uint32_t *callee)
{
	uint64_t id = stored >> RT_CALLEE_SHIFT;
	if (id >= walker->process->functions.count)
		return rt_error_damaged();
	*callee = rt_callee(walker->process->functions.items[id], stored & RT_CALLEE_INLINED);
	return NULL;
}

static bool may_omit_some(const struct rt_walker *walker, uint64_t ticks)
{
	return walker->preemptions && ticks >= LEAST_PREEMPTED_TICKS;
}

/* Whether the frame at `depth` appeared before what is being read. */
static bool began_unseen(const struct rt_walker *walker, const struct rt_open_frame *open,
			 uint32_t depth)
{
	const struct rt_trace_block *run = walker->piece->run;
	return walker->piece->block == run || open->ticks < walker->range.from ||
	       (depth < run->depth && open->ticks <= run->start_ticks &&
		open->events <= run->events_before);
}

static enum rt_frame_origin origin_of(uint64_t stored)
{
	return stored <= RT_FRAME_TAIL_CALL ? stored : RT_FRAME_INHERITED;
}

static enum rt_end end_of(uint64_t reason)
{
	return reason == RT_CLOSE_TAIL_CALL ? RT_END_RETURNED : MIN(reason, RT_END_UNFINISHED);
}

/* Puts the block's opening stack in `frames`, and the columns at their start. */
struct rt_error *rt_walker_rewind(struct rt_walker *walker)
{
	const struct rt_trace_block *block = walker->piece->block;
	struct rt_varints column = rt_varints_of(&walker->decoder.opening_stack);
	struct rt_varints untimed = rt_varints_of(&walker->decoder.opening_untimed);
	struct rt_open_frame open = {0};
	walker->frames.items[0] = (struct rt_frame){0};
	for (uint32_t depth = 0; depth < block->depth; depth++) {
		rt_next_open_frame(&column, &open);
		uint64_t ticks = block->start_ticks - open.ticks -
				 (block->stalled_before - open.stalled) + open.earlier_ticks;
		if (may_omit_some(walker, block->start_ticks - open.ticks)) {
			const struct rt_part_ticks before = rt_wait_line_sum(
				walker->preemptions, open.ticks, block->start_ticks);
			ticks -= MIN(ticks, before.of[RT_PART_PREEMPTED]);
		}
		uint64_t events = block->events_before - open.events + open.earlier_events;
		struct rt_frame *frame = &walker->frames.items[depth + 1];
		*frame = (struct rt_frame){
			.start = -rt_correct(walker->process, (double)ticks, (double)events,
					     (double)rt_next_varint(&untimed)),
			.start_ticks = MAX(open.ticks, walker->piece->run->start_ticks),
			.origin = began_unseen(walker, &open, depth) ? RT_FRAME_INHERITED
								     : origin_of(open.origin),
			.untimed = open.callee & RT_CALLEE_UNTIMED,
			.entry = open.origin == RT_FRAME_CALLED ? open.events : 0,
		};
		RT_TRY(translate(walker, open.callee, &frame->callee));
	}
	if (walker->preemptions)
		walker->preemption = rt_wait_line_at(walker->preemptions, block->start_ticks);
	walker->long_deltas = rt_varints_of(&walker->decoder.long_deltas);
	walker->details = rt_varints_of(&walker->decoder.details);
	return column.overrun ? rt_error_damaged() : NULL;
}

struct rt_error *rt_walker_read_rare(struct rt_walker *walker, uint32_t op, uint8_t delta,
				     uint64_t from_ticks, struct rt_rare_op *rare)
{
	*rare = (struct rt_rare_op){
		.ticks = delta == RT_LONG_DELTA ? rt_next_varint(&walker->long_deltas) : delta,
		.is_event = rt_op_is_event(op),
	};
	uint64_t details[RT_KNOWN_DETAILS] = {0};
	if (rt_op_has_details(op))
		rt_next_details(&walker->details, details);
	if (walker->long_deltas.overrun || walker->details.overrun)
		return rt_error_damaged();
	uint64_t stalled = op == RT_OP_STALL ? MIN(details[0], rare->ticks) : 0;
	if (may_omit_some(walker, rare->ticks))
		stalled += rt_wait_cursor_pass(&walker->preemption, RT_PART_PREEMPTED, from_ticks,
					       from_ticks + rare->ticks);
	stalled = MIN(stalled, rare->ticks);
	rare->untimed = rt_op_is_untimed(op, details[0]);
	rare->step = rt_correct(walker->process, (double)(rare->ticks - stalled), rare->is_event,
				rare->untimed);

	if (op >= RT_OP_ENTER) {
		rare->effect = RT_RARE_PUSH;
		return translate(walker, op - RT_OP_ENTER, &rare->callee);
	}
	if (op == RT_OP_REOPEN) {
		rare->effect = RT_RARE_PUSH;
		rare->origin = origin_of(details[1] ?: RT_FRAME_INHERITED);
		rare->earlier = rt_correct(walker->process, (double)details[2], (double)details[3],
					   (double)details[4]);
		rare->untimed = details[0] & RT_CALLEE_UNTIMED;
		return translate(walker, details[0], &rare->callee);
	}
	if (op == RT_OP_THROWN_LEAVE) {
		rare->effect = RT_RARE_POP;
		rare->end = RT_END_THROWN;
		rare->exception = (uint32_t)details[0];
		return details[0] < walker->process->labels.count ? NULL : rt_error_damaged();
	}
	if (op == RT_OP_LEAVE || op == RT_OP_UNTIMED_LEAVE || op == RT_OP_CLOSE) {
		rare->effect = RT_RARE_POP;
		rare->end = op == RT_OP_CLOSE ? end_of(details[0]) : RT_END_RETURNED;
		rare->untimed |= details[1] == 1;
	}
	return NULL;
}
