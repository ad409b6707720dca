#include "analyze/timeline.h"

#include <sys/param.h>

#include "analyze/endings.h"
#include "analyze/sieve.h"

enum {
	/* With very many busy threads, each holds part of its block and walks it again for more. */
	HELD_CALLS_BUDGET = 1 << 21,
	MIN_HELD_CALLS = 4,
};

/* One thread's place. */
struct cursor {
	/* No later than its next call. */
	uint64_t time;
	struct rt_piece *piece, *end;
	/* How many of the piece's calls have been taken into `calls`, now or before. */
	uint32_t taken;
	uint32_t next, count;
	struct rt_call *calls;
};

struct rt_timeline {
	struct rt_walker walker;
	/* A heap, with the earliest first. */
	RT_VECTOR(struct cursor) cursors;
	size_t held_calls, pieces_done;
	/* Calls of the block being walked: those numbered from `first` up to `last` are kept. */
	RT_VECTOR(struct rt_call) gathered;
	size_t seen, first, last;
	struct rt_call current;
};

static uint64_t time_of(const struct rt_trace *trace, uint32_t thread, uint64_t ticks)
{
	return rt_trace_time(trace, rt_trace_process_of(trace, thread), ticks);
}

struct rt_call rt_call_of(const struct rt_walker *walker, const struct rt_frame *frame,
			  uint32_t depth, const struct rt_ending *ending)
{
	const struct rt_trace *trace = walker->selection->trace;
	uint64_t start = rt_trace_time(trace, walker->process, frame->start_ticks);
	uint64_t end = rt_trace_time(trace, walker->process, ending->ticks);
	bool has_values = trace->functions.items[rt_callee_function(frame->callee)].typed;
	return (struct rt_call){
		.thread = walker->piece->block->thread,
		.callee = frame->callee,
		.depth = depth,
		.origin = frame->origin,
		.end = ending->end,
		.untimed = frame->untimed || ending->untimed,
		.exception = ending->exception,
		.start_ns = start,
		.duration_ns = MAX(end, start) - start,
		.events = {has_values ? frame->entry : 0, has_values ? ending->exit : 0},
	};
}

const char *rt_call_exception(const struct rt_trace *trace, const struct rt_call *call)
{
	if (call->end != RT_END_THROWN || !call->exception)
		return NULL;
	return rt_trace_process_of(trace, call->thread)->labels.items[call->exception];
}

static struct rt_error *gather_call(void *context, struct rt_frame *frame,
				    const struct rt_instant *now, enum rt_arrival arrival)
{
	(void)now;
	struct rt_timeline *timeline = context;
	const struct rt_walker *walker = &timeline->walker;
	const struct rt_trace_block *block = walker->piece->block;
	frame->tag = frame[-1].tag + 1;
	if (arrival == RT_ARRIVAL_CARRIED && block != walker->piece->run)
		return NULL;
	size_t number = timeline->seen++;
	if (number < timeline->first || number >= timeline->last)
		return NULL;

	return RT_VECTOR_PUSH(&timeline->gathered,
			      rt_call_of(walker, frame, frame[-1].tag, walker->ending));
}

static void release_calls(struct rt_timeline *timeline, struct cursor *cursor)
{
	timeline->held_calls -= cursor->count;
	free(RT_TAKE(cursor->calls));
	cursor->next = cursor->count = 0;
}

/* Takes more calls from the cursor's piece, and moves past the piece if those were its last. */
static struct rt_error *refill(struct rt_timeline *timeline, struct cursor *cursor)
{
	static const struct rt_visitor visitor = {gather_call, rt_ignore_leave};
	size_t spare = HELD_CALLS_BUDGET - MIN(timeline->held_calls, HELD_CALLS_BUDGET);
	size_t fair_share = HELD_CALLS_BUDGET / timeline->cursors.count;
	timeline->gathered.count = timeline->seen = 0;
	timeline->first = cursor->taken;
	timeline->last = cursor->taken + MAX(spare / 4, fair_share) + MIN_HELD_CALLS;
	RT_TRY(rt_walker_load(&timeline->walker, cursor->piece));
	RT_TRY(rt_sift(&timeline->walker, &visitor, timeline));

	size_t count = timeline->gathered.count;
	cursor->taken += count;
	if (cursor->taken >= timeline->seen) {
		cursor->piece++;
		cursor->taken = 0;
		const struct rt_selection *selection = timeline->walker.selection;
		rt_progress_show(selection->progress, ++timeline->pieces_done,
				 selection->pieces.count, true);
	}
	if (!count)
		return NULL;
	cursor->calls = reallocarray(NULL, count, sizeof(*cursor->calls));
	if (!cursor->calls)
		return rt_error_no_memory();
	memcpy(cursor->calls, timeline->gathered.items, count * sizeof(*cursor->calls));
	cursor->count = count;
	timeline->held_calls += count;
	return NULL;
}

static bool comes_before(const struct cursor *a, const struct cursor *b)
{
	return a->time < b->time || (a->time == b->time && a->end < b->end);
}

static void sink(struct rt_timeline *timeline, size_t at)
{
	struct cursor *heap = timeline->cursors.items;
	for (size_t child; (child = (2 * at) + 1) < timeline->cursors.count; at = child) {
		if (child + 1 < timeline->cursors.count &&
		    comes_before(&heap[child + 1], &heap[child]))
			child++;
		if (!comes_before(&heap[child], &heap[at]))
			return;
		struct cursor sinking = heap[at];
		heap[at] = heap[child];
		heap[child] = sinking;
	}
}

/* Puts the first cursor back in its place after it has moved, or drops it at its end. */
static void reorder(struct rt_timeline *timeline)
{
	struct cursor *cursor = timeline->cursors.items;
	if (cursor->next < cursor->count) {
		cursor->time = cursor->calls[cursor->next].start_ns;
	} else {
		release_calls(timeline, cursor);
		if (cursor->piece == cursor->end)
			*cursor = timeline->cursors.items[--timeline->cursors.count];
	}
	sink(timeline, 0);
}

struct rt_error *rt_timeline_next(struct rt_timeline *timeline, const struct rt_call **call)
{
	*call = NULL;
	while (timeline->cursors.count && !*call) {
		struct cursor *cursor = timeline->cursors.items;
		if (cursor->count) {
			timeline->current = cursor->calls[cursor->next++];
			*call = &timeline->current;
		} else {
			RT_TRY(refill(timeline, cursor));
		}
		reorder(timeline);
	}
	return NULL;
}

struct rt_error *rt_timeline_open(struct rt_selection *selection, struct rt_timeline **out)
{
	RT_TRY(rt_endings_find(selection));
	RT_CLEANUP(rt_timeline_close_at)
	struct rt_timeline *timeline = calloc(1, sizeof(*timeline));
	if (!timeline)
		return rt_error_no_memory();
	timeline->walker.selection = selection;

	RT_VECTOR_EACH (piece, &selection->pieces) {
		const struct rt_trace_block *block = piece->block;
		if (piece == selection->pieces.items || block->thread != piece[-1].block->thread) {
			uint64_t start =
				time_of(selection->trace, block->thread, block->start_ticks);
			RT_TRY(RT_VECTOR_PUSH(&timeline->cursors,
					      (struct cursor){.time = start, .piece = piece}));
		}
		timeline->cursors.items[timeline->cursors.count - 1].end = piece + 1;
	}
	for (size_t i = timeline->cursors.count / 2; i--;)
		sink(timeline, i);
	*out = RT_TAKE(timeline);
	return NULL;
}

void rt_timeline_close(struct rt_timeline *timeline)
{
	RT_VECTOR_EACH (cursor, &timeline->cursors)
		free(cursor->calls);
	rt_vector_free(&timeline->cursors);
	rt_vector_free(&timeline->gathered);
	rt_walker_free(&timeline->walker);
	free(timeline);
}
