/*
 * Turns one block into calls. A block needs no other: the frames that are open at its start are
 * entered, and those open at its end are left, so whatever adds up over time can be summed block by
 * block, on any core. The loop is inlined into each consumer, with that consumer's visitor.
 */
#pragma once

#include "analyze/corrected_time.h"
#include "analyze/selection.h"
#include "trace/decoder.h"

#define RT_INLINE static inline __attribute__((always_inline))
#define RT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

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

struct rt_instant {
	/* Since the block's start, and since the visitor was last called. */
	rt_time time, elapsed;
	uint64_t ticks;
	/* The block's events so far. */
	uint32_t events;
	/* While a frame is left with RT_END_THROWN: one of the process's labels. */
	uint32_t exception;
};

/* Frames lie in an array, so frame[-1] is the caller. Before the outermost is one with `tag` 0. */
struct rt_frame {
	/* `time - start` is the call's length so far, earlier blocks and slices included. */
	rt_time start;
	uint64_t start_ticks;
	uint32_t callee;
	/* The visitor's own. */
	uint32_t tag;
	/* Inherited also if it began before the run or the time range. */
	enum rt_frame_origin origin;
};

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
	/* How far an event moves the clock, for each delta that is not long. */
	rt_time steps[RT_LONG_DELTA];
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
void rt_walker_free(struct rt_walker *walker);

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
	bool is_event;
	uint32_t callee;
	enum rt_frame_origin origin;
	enum rt_end end;
	uint32_t exception;
};

RT_MUST_CHECK struct rt_error *rt_walker_rewind(struct rt_walker *walker);
RT_MUST_CHECK struct rt_error *rt_walker_read_rare(struct rt_walker *walker, uint32_t op,
						   uint8_t delta, struct rt_rare_op *rare);

/*
 * Kept apart from the walker, whose address escapes, so that it can live in registers. The visitor
 * is not in it, as gcc would then find its functions too late to inline them.
 */
struct rt_walk {
	void *context;
	struct rt_frame *base, *top, *limit;
	struct rt_instant now;
	/* Time that passed in ops which the visitor does not see. */
	rt_time unseen;
};

RT_INLINE void rt_walk_advance(struct rt_walk *walk, uint64_t ticks, rt_time step, bool is_event)
{
	walk->now.ticks += ticks;
	walk->now.events += is_event;
	walk->now.time += step;
	walk->now.elapsed = step + walk->unseen;
	walk->unseen = (rt_time){0};
}

RT_INLINE struct rt_error *rt_walk_push(struct rt_walk *walk, const struct rt_visitor *visitor,
					uint32_t callee, enum rt_frame_origin origin,
					rt_time earlier)
{
	if (RT_UNLIKELY(walk->top == walk->limit))
		return rt_error_damaged();
	struct rt_frame *frame = ++walk->top;
	frame->start = walk->now.time - earlier;
	frame->start_ticks = walk->now.ticks;
	frame->callee = callee;
	frame->origin = origin;
	return visitor->enter(walk->context, frame, &walk->now,
			      origin == RT_FRAME_CALLED ? RT_ARRIVAL_CALLED : RT_ARRIVAL_REOPENED);
}

RT_INLINE struct rt_error *rt_walk_pop(struct rt_walk *walk, const struct rt_visitor *visitor,
				       enum rt_end end)
{
	if (RT_UNLIKELY(walk->top == walk->base))
		return rt_error_damaged();
	return visitor->leave(walk->context, walk->top--, &walk->now, end);
}

RT_INLINE struct rt_error *rt_walk_rare(struct rt_walk *walk, const struct rt_visitor *visitor,
					struct rt_walker *walker, uint32_t op, uint8_t delta)
{
	struct rt_rare_op rare;
	RT_TRY(rt_walker_read_rare(walker, op, delta, &rare));
	rt_walk_advance(walk, rare.ticks, rare.step, rare.is_event);
	walk->now.exception = rare.exception;
	if (rare.effect == RT_RARE_PUSH)
		return rt_walk_push(walk, visitor, rare.callee, rare.origin, rare.earlier);
	if (rare.effect == RT_RARE_POP)
		return rt_walk_pop(walk, visitor, rare.end);
	walk->unseen = walk->now.elapsed;
	return NULL;
}

RT_INLINE struct rt_error *rt_walk_ops(struct rt_walk *walk, const struct rt_visitor *visitor,
				       struct rt_walker *walker)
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
		if (RT_UNLIKELY(delta == RT_LONG_DELTA || (op && callee >= callee_limit))) {
			RT_TRY(rt_walk_rare(walk, visitor, walker, op, delta));
			continue;
		}
		rt_walk_advance(walk, delta, walker->steps[delta], true);
		if (op == RT_OP_LEAVE) {
			RT_TRY(rt_walk_pop(walk, visitor, RT_END_RETURNED));
			continue;
		}
		callee =
			rt_callee(functions[callee >> RT_CALLEE_SHIFT], callee & RT_CALLEE_INLINED);
		RT_TRY(rt_walk_push(walk, visitor, callee, RT_FRAME_CALLED, (rt_time){0}));
	}
	return NULL;
}

/* Visits every frame of the loaded block, whatever the filter. `visitor` should be a constant. */
RT_INLINE struct rt_error *rt_walk(struct rt_walker *walker, const struct rt_visitor *visitor,
				   void *context)
{
	RT_TRY(rt_walker_rewind(walker));
	const struct rt_piece *piece = walker->piece;
	struct rt_walk walk = {
		.context = context,
		.base = walker->frames.items,
		.top = walker->frames.items,
		.limit = walker->frames.items + walker->frames.count - 1,
		.now.ticks = piece->block->start_ticks,
	};
	while (walk.top < walk.base + piece->block->depth)
		RT_TRY(visitor->enter(context, ++walk.top, &walk.now, RT_ARRIVAL_CARRIED));
	RT_TRY(rt_walk_ops(&walk, visitor, walker));
	while (walk.top > walk.base) {
		rt_walk_advance(&walk, 0, (rt_time){0}, false);
		RT_TRY(rt_walk_pop(&walk, visitor,
				   piece->ends_run ? RT_END_UNFINISHED : RT_END_CARRIED));
	}
	return NULL;
}
