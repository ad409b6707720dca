#include "analyze/sieve.h"

#include <sys/param.h>

#include "analyze/endings.h"

struct sieve {
	struct rt_walker *walker;
	const struct rt_visitor *visitor;
	void *context;
	/* The stack of frames that pass. Before the time range, their tags number them. */
	struct rt_frame *base, *top;
	uint32_t entered;
	enum {
		BEFORE_RANGE,
		IN_RANGE,
		AFTER_RANGE,
	} phase;
	/* When the walker last called the sieve, and the sieve the visitor. */
	struct rt_instant previous;
	rt_time visited;
	uint32_t events_in_range;
	struct rt_held_time held;
};

RT_INLINE struct rt_instant as_visited(struct sieve *sieve, const struct rt_instant *now)
{
	struct rt_instant seen = *now;
	seen.elapsed = now->time - sieve->visited;
	sieve->visited = now->time;
	return seen;
}

RT_INLINE struct rt_error *show_enter(struct sieve *sieve, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	struct rt_walker *walker = sieve->walker;
	if (walker->selection->has_endings)
		walker->ending = &walker->endings.items[frame->tag];
	struct rt_instant seen = as_visited(sieve, now);
	if (walker->process->is_fast)
		seen = rt_hold_at_enter(&sieve->held, frame, &seen);
	return sieve->visitor->enter(sieve->context, frame, &seen, arrival);
}

RT_INLINE struct rt_error *show_leave(struct sieve *sieve, const struct rt_instant *now,
				      enum rt_end end)
{
	struct rt_instant seen = as_visited(sieve, now);
	if (sieve->walker->process->is_fast)
		seen = rt_hold_at_leave(&sieve->held, sieve->top, &seen);
	return sieve->visitor->leave(sieve->context, sieve->top--, &seen, end);
}

/* The instant at `ticks`, with the correction since the previous one spread evenly. */
static struct rt_instant instant_at(const struct sieve *sieve, const struct rt_instant *now,
				    uint64_t ticks)
{
	struct rt_instant at = sieve->previous;
	if (ticks > at.ticks && now->ticks > at.ticks)
		at.time += (now->time - at.time) *
			   ((double)(ticks - at.ticks) / (double)(now->ticks - at.ticks));
	at.ticks = ticks;
	return at;
}

static struct rt_error *cross_range_edges(struct sieve *sieve, const struct rt_instant *now)
{
	struct rt_tick_range range = sieve->walker->range;
	if (sieve->phase == BEFORE_RANGE && now->ticks >= range.from) {
		struct rt_instant edge = instant_at(sieve, now, range.from);
		sieve->phase = IN_RANGE;
		sieve->visited = edge.time;
		for (struct rt_frame *frame = sieve->base + 1; frame <= sieve->top; frame++) {
			frame->origin = RT_FRAME_INHERITED;
			RT_TRY(show_enter(sieve, frame, &edge, RT_ARRIVAL_CARRIED));
		}
	}
	if (sieve->phase == IN_RANGE && now->ticks >= range.until) {
		struct rt_instant edge = instant_at(sieve, now, range.until);
		sieve->phase = AFTER_RANGE;
		while (sieve->top > sieve->base)
			RT_TRY(show_leave(sieve, &edge, RT_END_UNFINISHED));
	}
	return NULL;
}

RT_INLINE struct rt_error *move_to(struct sieve *sieve, const struct rt_instant *now)
{
	if (RT_UNLIKELY(sieve->phase != IN_RANGE || now->ticks >= sieve->walker->range.until)) {
		/* A copy, so that the walker's own instant can stay in registers. */
		struct rt_instant copy = {.time = now->time, .ticks = now->ticks};
		RT_TRY(cross_range_edges(sieve, &copy));
	}
	if (sieve->phase == IN_RANGE)
		sieve->events_in_range += now->events - sieve->previous.events;
	sieve->previous.time = now->time;
	sieve->previous.ticks = now->ticks;
	sieve->previous.events = now->events;
	return NULL;
}

RT_INLINE bool passes(const struct sieve *sieve, const struct rt_frame *frame, uint32_t number)
{
	const struct rt_walker *walker = sieve->walker;
	const struct rt_filter *filter = &walker->selection->filter;
	if (!rt_selection_has_call(walker->selection, rt_callee_function(frame->callee),
				   rt_callee_inlined(frame->callee),
				   (size_t)(sieve->top - sieve->base)))
		return false;
	if (!filter->longer_than_ns)
		return true;
	if (frame->untimed || walker->endings.items[number].untimed)
		return false;
	uint64_t start = MAX(frame->start_ticks, walker->range.from);
	uint64_t end = walker->endings.items[number].ticks;
	return end > start && (double)(end - start) * walker->process->ns_per_tick >
				      (double)filter->longer_than_ns;
}

RT_INLINE struct rt_error *sift_enter(void *context, struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_arrival arrival)
{
	struct sieve *sieve = context;
	RT_TRY(move_to(sieve, now));
	uint32_t number = sieve->entered++;
	frame->tag = sieve->phase != AFTER_RANGE && passes(sieve, frame, number);
	if (!frame->tag)
		return NULL;
	*++sieve->top = (struct rt_frame){
		.start = frame->start,
		.start_ticks = MAX(frame->start_ticks, sieve->walker->range.from),
		.callee = frame->callee,
		.tag = number,
		.origin = frame->origin,
		.untimed = frame->untimed,
		.entry = frame->entry,
	};
	return sieve->phase == IN_RANGE ? show_enter(sieve, sieve->top, now, arrival) : NULL;
}

RT_INLINE struct rt_error *sift_leave(void *context, const struct rt_frame *frame,
				      const struct rt_instant *now, enum rt_end end)
{
	struct sieve *sieve = context;
	RT_TRY(move_to(sieve, now));
	if (!frame->tag || sieve->phase == AFTER_RANGE)
		return NULL;
	sieve->top->untimed = frame->untimed;
	if (sieve->phase == IN_RANGE)
		return show_leave(sieve, now, end);
	sieve->top--;
	return NULL;
}

static bool is_cut(const struct rt_trace_block *block, struct rt_tick_range range)
{
	return block->start_ticks < range.from || block->end_ticks >= range.until;
}

struct rt_error *rt_sift(struct rt_walker *walker, const struct rt_visitor *visitor, void *context)
{
	static const struct rt_visitor sifter = {sift_enter, sift_leave};
	if (walker->selection->has_endings)
		RT_TRY(rt_endings_of_block(walker));
	RT_TRY(RT_VECTOR_RESERVE(&walker->shown, walker->frames.count));
	walker->shown.items[0] = (struct rt_frame){0};

	const struct rt_trace_block *block = walker->piece->block;
	struct sieve sieve = {
		.walker = walker,
		.visitor = visitor,
		.context = context,
		.base = walker->shown.items,
		.top = walker->shown.items,
		.phase = block->start_ticks < walker->range.from ? BEFORE_RANGE : IN_RANGE,
		.previous.ticks = block->start_ticks,
	};
	RT_TRY(walker->process->is_fast ? rt_walk_as(walker, &sifter, RT_WALK_UNTIMED, &sieve)
					: rt_walk_as(walker, &sifter, RT_WALK_TIMED, &sieve));
	if (is_cut(block, walker->range))
		walker->piece->events = sieve.events_in_range;
	return NULL;
}

struct rt_error *rt_sifted_pass_run(struct rt_selection *selection, const struct rt_pass *pass,
				    void *answer)
{
	if (selection->filter.longer_than_ns && !selection->has_endings)
		RT_TRY(rt_endings_find(selection));
	return rt_pass_run(selection, pass, answer);
}

RT_INLINE struct rt_error *ignore_enter(void *context, struct rt_frame *frame,
					const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)context, (void)frame, (void)now, (void)arrival;
	return NULL;
}

static struct rt_error *verify_block(void *answer, void *part, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {ignore_enter, rt_ignore_leave};
	(void)answer, (void)part;
	return rt_visit(walker, &visitor, NULL);
}

static enum rt_need need_to_verify(const void *answer, const struct rt_selection *selection,
				   size_t piece)
{
	(void)answer;
	const struct rt_trace_block *block = selection->pieces.items[piece].block;
	const struct rt_trace_process *process =
		rt_trace_process_of(selection->trace, block->thread);
	return is_cut(block, rt_selection_range(selection, process)) ? RT_NEED_WALK
								     : RT_NEED_CHECKSUM;
}

struct rt_error *rt_selection_verify(struct rt_selection *selection)
{
	static const struct rt_pass pass = {.walk = verify_block, .need_of = need_to_verify};
	return selection->trace->is_summary ? NULL : rt_sifted_pass_run(selection, &pass, NULL);
}
