/*
 * Turns one block into calls. A block needs no other: the frames that are open at its start are
 * entered, and those open at its end are left, so whatever adds up over time can be summed block by
 * block, on any core. The loop is inlined into each consumer, with that consumer's visitor.
 */
#pragma once

#include "analyze/frame.h"
#include "analyze/selection.h"
#include "trace/read/decoder.h"
#include "trace/read/waits.h"

/* A callee is a function's place in the trace, and whether this is an inlined copy. */
RT_INLINE uint32_t rt_callee(uint32_t function, bool inlined)
{
	return function << 1 | inlined;
}

RT_INLINE uint32_t rt_callee_function(uint32_t callee)
{
	return callee >> 1;
}

RT_INLINE bool rt_callee_inlined(uint32_t callee)
{
	return callee & 1;
}

enum rt_arrival {
	RT_ARRIVAL_CALLED,
	RT_ARRIVAL_REOPENED,
	/* It was open when the block or the time range began. */
	RT_ARRIVAL_CARRIED,
};

struct rt_visitor {
	struct rt_error *(*enter)(void *context, struct rt_frame *frame,
				  const struct rt_instant *now, enum rt_arrival arrival);
	struct rt_error *(*leave)(void *context, const struct rt_frame *frame,
				  const struct rt_instant *now, enum rt_end end);
};

RT_INLINE struct rt_error *rt_ignore_leave(void *context, const struct rt_frame *frame,
					   const struct rt_instant *now, enum rt_end end)
{
	(void)context, (void)frame, (void)now, (void)end;
	return NULL;
}

/* For one thread of the reader. Zero it and set `selection`. */
struct rt_walker {
	const struct rt_selection *selection;
	struct rt_decoder decoder;
	/* The loaded block. */
	struct rt_piece *piece;
	const struct rt_trace_process *process;
	struct rt_tick_range range;
	/* The thread's, if the selection omits preempted time; else NULL. */
	const struct rt_wait_line *preemptions;
	struct rt_wait_cursor preemption;
	/* How far an event moves the clock, for each delta that is not long. */
	rt_time steps[RT_LONG_DELTA], untimed_step;
	/* `count` is the most that the block may use. */
	RT_VECTOR(struct rt_frame) frames;
	struct rt_varints long_deltas, details;

	/* Room for the sieve: the frames that pass it, and how each frame of the block ends. */
	RT_VECTOR(struct rt_frame) shown;
	RT_VECTOR(struct rt_ending) endings;
	/* While the visitor enters a frame of a selection that has endings: how the call ends. */
	const struct rt_ending *ending;
};

/* Errors with the code RT_BYTES_DAMAGED, here and from a walk, are the block's fault. */
RT_MUST_CHECK struct rt_error *rt_walker_load(struct rt_walker *walker, struct rt_piece *piece);
/* Instead, for a block that is in no trace. It needs no selection, and cannot be sifted. */
RT_MUST_CHECK struct rt_error *rt_walker_take(struct rt_walker *walker,
					      const struct rt_trace_process *process,
					      struct rt_piece *piece, const Rt__Columns *columns);
void rt_walker_free(struct rt_walker *walker);

/* As a frame is left: the number of its return among its thread's events, or 0 if it had none. */
RT_INLINE uint64_t rt_exit_event(const struct rt_walker *walker, const struct rt_instant *now,
				 enum rt_end end)
{
	return end == RT_END_RETURNED ? walker->piece->block->events_before + now->events : 0;
}

/* The rest is the walk's own. */

/* Any op but a call or a return with a short delta. */
struct rt_rare_op {
	enum {
		RT_RARE_NOTHING,
		RT_RARE_PUSH,
		RT_RARE_POP,
	} effect;
	uint64_t ticks;
	rt_time step, earlier;
	bool is_event, untimed;
	uint32_t callee;
	enum rt_frame_origin origin;
	enum rt_end end;
	uint32_t exception;
};

RT_MUST_CHECK struct rt_error *rt_walker_rewind(struct rt_walker *walker);
RT_MUST_CHECK struct rt_error *rt_walker_read_rare(struct rt_walker *walker, uint32_t op,
						   uint8_t delta, uint64_t from_ticks,
						   struct rt_rare_op *rare);

/*
 * Kept apart from the walker, whose address escapes, so that it can live in registers. The visitor
 * is not in it, as gcc would then find its functions too late to inline them.
 */
struct rt_walk {
	void *context;
	struct rt_frame *base, *top, *limit;
	struct rt_instant now;
	uint64_t events_before;
	/* Time that passed in ops which the visitor does not see. */
	rt_time unseen;
	struct rt_held_time held;
};

/* A constant, so that a process with no untimed events pays nothing for them. */
enum rt_walk_kind {
	RT_WALK_TIMED,
	/* The visitor is to hold time itself, as it hides some frames. */
	RT_WALK_UNTIMED,
	RT_WALK_HOLDING,
};

RT_INLINE void rt_walk_advance(struct rt_walk *walk, uint64_t ticks, rt_time step, bool is_event)
{
	walk->now.ticks += ticks;
	walk->now.events += is_event;
	walk->now.time += step;
	walk->now.elapsed = step + walk->unseen;
	walk->unseen = (rt_time){0};
}

RT_INLINE struct rt_error *rt_walk_enter(struct rt_walk *walk, const struct rt_visitor *visitor,
					 enum rt_walk_kind kind, enum rt_arrival arrival)
{
	if (kind != RT_WALK_HOLDING)
		return visitor->enter(walk->context, walk->top, &walk->now, arrival);
	struct rt_instant seen = rt_hold_at_enter(&walk->held, walk->top, &walk->now);
	return visitor->enter(walk->context, walk->top, &seen, arrival);
}

RT_INLINE struct rt_error *rt_walk_push(struct rt_walk *walk, const struct rt_visitor *visitor,
					enum rt_walk_kind kind, const struct rt_rare_op *op)
{
	if (RT_UNLIKELY(walk->top == walk->limit))
		return rt_error_damaged();
	struct rt_frame *frame = ++walk->top;
	frame->start = walk->now.time - op->earlier;
	frame->start_ticks = walk->now.ticks;
	frame->callee = op->callee;
	frame->origin = op->origin;
	frame->untimed = op->untimed;
	frame->entry = op->origin == RT_FRAME_CALLED ? walk->events_before + walk->now.events : 0;
	return rt_walk_enter(walk, visitor, kind,
			     op->origin == RT_FRAME_CALLED ? RT_ARRIVAL_CALLED
							   : RT_ARRIVAL_REOPENED);
}

RT_INLINE struct rt_error *rt_walk_pop(struct rt_walk *walk, const struct rt_visitor *visitor,
				       enum rt_walk_kind kind, enum rt_end end, bool untimed)
{
	if (RT_UNLIKELY(walk->top == walk->base))
		return rt_error_damaged();
	if (untimed)
		walk->top->untimed = true;
	if (kind != RT_WALK_HOLDING)
		return visitor->leave(walk->context, walk->top--, &walk->now, end);
	struct rt_instant seen = rt_hold_at_leave(&walk->held, walk->top, &walk->now);
	return visitor->leave(walk->context, walk->top--, &seen, end);
}

RT_INLINE struct rt_error *rt_walk_rare(struct rt_walk *walk, const struct rt_visitor *visitor,
					enum rt_walk_kind kind, struct rt_walker *walker,
					uint32_t op, uint8_t delta)
{
	struct rt_rare_op rare;
	RT_TRY(rt_walker_read_rare(walker, op, delta, walk->now.ticks, &rare));
	rt_walk_advance(walk, rare.ticks, rare.step, rare.is_event);
	walk->now.exception = rare.exception;
	if (rare.effect == RT_RARE_PUSH)
		return rt_walk_push(walk, visitor, kind, &rare);
	if (rare.effect == RT_RARE_POP)
		return rt_walk_pop(walk, visitor, kind, rare.end, rare.untimed);
	walk->unseen = walk->now.elapsed;
	return NULL;
}

RT_INLINE struct rt_error *rt_walk_ops(struct rt_walk *walk, const struct rt_visitor *visitor,
				       enum rt_walk_kind kind, struct rt_walker *walker)
{
	const uint32_t *functions = walker->process->functions.items;
	const uint32_t callee_limit = walker->process->functions.count << RT_CALLEE_SHIFT;
	const uint32_t width = walker->decoder.op_width;
	const uint8_t *ops = walker->decoder.ops.items;
	const uint8_t *deltas = walker->decoder.deltas.items;

	for (const uint8_t *end = deltas + walker->decoder.deltas.count; deltas < end;
	     deltas++, ops += width) {
		uint32_t op = rt_op_at(ops, width);
		uint32_t callee = op - RT_OP_ENTER;
		uint8_t delta = *deltas;
		if (kind != RT_WALK_TIMED && op == RT_OP_UNTIMED_LEAVE && !delta) {
			rt_walk_advance(walk, 0, walker->untimed_step, true);
			RT_TRY(rt_walk_pop(walk, visitor, kind, RT_END_RETURNED, true));
			continue;
		}
		if (RT_UNLIKELY(delta == RT_LONG_DELTA || (op && callee >= callee_limit))) {
			RT_TRY(rt_walk_rare(walk, visitor, kind, walker, op, delta));
			continue;
		}
		bool untimed = kind != RT_WALK_TIMED && op & RT_CALLEE_UNTIMED;
		rt_walk_advance(walk, delta, untimed ? walker->untimed_step : walker->steps[delta],
				true);
		if (op == RT_OP_LEAVE) {
			RT_TRY(rt_walk_pop(walk, visitor, kind, RT_END_RETURNED, false));
			continue;
		}
		callee =
			rt_callee(functions[callee >> RT_CALLEE_SHIFT], callee & RT_CALLEE_INLINED);
		RT_TRY(rt_walk_push(walk, visitor, kind,
				    &(struct rt_rare_op){.callee = callee, .untimed = untimed}));
	}
	return NULL;
}

RT_INLINE struct rt_error *rt_walk_as(struct rt_walker *walker, const struct rt_visitor *visitor,
				      enum rt_walk_kind kind, void *context)
{
	RT_TRY(rt_walker_rewind(walker));
	const struct rt_piece *piece = walker->piece;
	struct rt_walk walk = {
		.context = context,
		.base = walker->frames.items,
		.top = walker->frames.items,
		.limit = walker->frames.items + walker->frames.count - 1,
		.now.ticks = piece->block->start_ticks,
		.events_before = piece->block->events_before,
	};
	while (walk.top < walk.base + piece->block->depth) {
		walk.top++;
		RT_TRY(rt_walk_enter(&walk, visitor, kind, RT_ARRIVAL_CARRIED));
	}
	RT_TRY(rt_walk_ops(&walk, visitor, kind, walker));
	if (RT_UNLIKELY(walk.now.events != piece->block->event_count))
		return rt_error_damaged();
	while (walk.top > walk.base) {
		rt_walk_advance(&walk, 0, (rt_time){0}, false);
		RT_TRY(rt_walk_pop(&walk, visitor, kind,
				   piece->ends_run ? RT_END_UNFINISHED : RT_END_CARRIED, false));
	}
	return NULL;
}

/* Visits every frame of the loaded block, whatever the filter. `visitor` should be a constant. */
RT_INLINE struct rt_error *rt_walk(struct rt_walker *walker, const struct rt_visitor *visitor,
				   void *context)
{
	return walker->process->is_fast ? rt_walk_as(walker, visitor, RT_WALK_HOLDING, context)
					: rt_walk_as(walker, visitor, RT_WALK_TIMED, context);
}
