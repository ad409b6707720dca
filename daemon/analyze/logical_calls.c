#include "analyze/logical_calls.h"

#include <sys/param.h>

#include "analyze/pass.h"
#include "base/map.h"
#include "base/order.h"

typedef RT_VECTOR(struct rt_logical_slice) slice_list;

static struct rt_error *add_slice(slice_list *slices, const struct rt_walker *walker,
				  const uint64_t *details, uint64_t ticks, uint64_t events)
{
	const struct rt_trace_process *process = walker->process;
	const uint32_t thread = walker->piece->block->thread;
	if (MAX(details[RT_SLICE_FUNCTION], details[RT_SLICE_AWAIT]) >= process->functions.count ||
	    details[RT_SLICE_TICKS] > ticks ||
	    details[RT_SLICE_EARLIER] > ticks - details[RT_SLICE_TICKS])
		return rt_error_damaged();
	const uint64_t start = ticks - details[RT_SLICE_TICKS];
	const struct rt_logical_slice slice = {
		.call = details[RT_SLICE_CALL],
		.parent = details[RT_SLICE_PARENT],
		.waker = details[RT_SLICE_WAKER],
		.last_callee = details[RT_SLICE_LAST_CALLEE],
		.start_ticks = start,
		.end_ticks = ticks,
		.call_start_ticks =
			details[RT_SLICE_EARLIER] ? start + 1 - details[RT_SLICE_EARLIER] : 0,
		.entry = events - details[RT_SLICE_EVENTS],
		.process = walker->selection->trace->threads.items[thread].process,
		.thread = thread,
		.piece = (uint32_t)(walker->piece - walker->selection->pieces.items),
		.function = process->functions.items[details[RT_SLICE_FUNCTION]],
		.await = process->functions.items[details[RT_SLICE_AWAIT]],
		.number = (uint32_t)details[RT_SLICE_NUMBER],
		.recursion = (uint32_t)details[RT_SLICE_RECURSION],
		.end = MIN(details[RT_SLICE_END], RT_SLICE_CUT),
	};
	bool is_ordinary =
		!slice.number && slice.call_start_ticks && slice.end != RT_SLICE_SUSPENDED;
	return is_ordinary ? NULL : RT_VECTOR_PUSH(slices, slice);
}

static struct rt_error *scan_block(void *answer, void *slices, struct rt_walker *walker)
{
	(void)answer;
	const struct rt_decoder *decoder = &walker->decoder;
	struct rt_varints long_deltas = rt_varints_of(&decoder->long_deltas);
	struct rt_varints column = rt_varints_of(&decoder->details);
	uint64_t ticks = walker->piece->block->start_ticks;
	uint64_t events = walker->piece->block->events_before;
	for (size_t i = 0; i < decoder->deltas.count; i++) {
		uint32_t op =
			rt_op_at(decoder->ops.items + i * decoder->op_width, decoder->op_width);
		uint8_t delta = decoder->deltas.items[i];
		ticks += delta == RT_LONG_DELTA ? rt_next_varint(&long_deltas) : delta;
		events += rt_op_is_event(op);
		if (!rt_op_has_details(op))
			continue;
		uint64_t details[RT_SLICE_DETAILS];
		rt_next_details_up_to(&column, details, RT_SLICE_DETAILS);
		if (op == RT_OP_SLICE)
			RT_TRY(add_slice(slices, walker, details, ticks, events));
	}
	return column.overrun || long_deltas.overrun ? rt_error_damaged() : NULL;
}

static struct rt_error *merge_slices(void *answer, void *part)
{
	struct rt_logical_calls *logical = answer;
	RT_VECTOR_EACH (slice, (slice_list *)part)
		RT_TRY(RT_VECTOR_PUSH(&logical->slices, *slice));
	rt_vector_free(part);
	return NULL;
}

static int compare_calls(const struct rt_logical_slice *slice, uint32_t process, uint64_t id)
{
	return RT_COMPARE(slice->process, process) ?: RT_COMPARE(slice->call, id);
}

static int compare_slices(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_logical_slice *a = left, *b = right;
	return compare_calls(a, b->process, b->call) ?: RT_COMPARE(a->number, b->number);
}

static struct rt_logical_call call_of(const struct rt_logical_slice *first, size_t count)
{
	static const enum rt_end ends[] = {
		[RT_SLICE_SUSPENDED] = RT_END_UNFINISHED,
		[RT_SLICE_RETURNED] = RT_END_RETURNED,
		[RT_SLICE_THREW] = RT_END_THROWN,
		[RT_SLICE_CUT] = RT_END_UNFINISHED,
	};
	/* An awaiter that resumes the call at once leaves a scrap of the slice before. */
	for (size_t i = 0; i + 1 < count; i++) {
		if (ends[first[i].end] != RT_END_UNFINISHED)
			count = i + 1;
	}
	const struct rt_logical_slice *last = first + count - 1;
	bool is_whole = first->call_start_ticks && last->number == count - 1;
	uint64_t start = first->call_start_ticks ?: first->start_ticks;
	return (struct rt_logical_call){first,
					count,
					start,
					MAX(last->end_ticks, start),
					is_whole ? RT_FRAME_CALLED : RT_FRAME_INHERITED,
					ends[last->end]};
}

struct doubt {
	uint32_t process;
	uint64_t from, until;
};

typedef RT_VECTOR(struct doubt) doubt_list;

static int compare_doubts(const void *left, const void *right, void *context)
{
	(void)context;
	const struct doubt *a = left, *b = right;
	return RT_COMPARE(a->process, b->process) ?: RT_COMPARE(a->until, b->until);
}

/* The times at which a suspended call may have gone on unseen, or unrecognized. */
static struct rt_error *list_doubts(const struct rt_selection *selection,
				    const struct rt_logical_calls *logical, doubt_list *doubts)
{
	const struct rt_trace *trace = selection->trace;
	RT_VECTOR_EACH (gap, &trace->gaps)
		RT_TRY(RT_VECTOR_PUSH(doubts, (struct doubt){gap->process, gap->start_ticks,
							     gap->end_ticks ?: UINT64_MAX}));
	RT_VECTOR_EACH (window, &trace->flight.windows)
		RT_TRY(RT_VECTOR_PUSH(doubts, (struct doubt){window->process, window->end_ticks,
							     window->end_ticks + 1}));
	RT_VECTOR_EACH (call, &logical->calls) {
		if (!call->slices->call_start_ticks)
			RT_TRY(RT_VECTOR_PUSH(doubts, (struct doubt){call->slices->process,
								     call->start_ticks,
								     call->start_ticks}));
	}
	for (uint32_t i = 0; i < trace->processes.count; i++) {
		const struct rt_trace_process *process = &trace->processes.items[i];
		uint64_t end = MIN(process->last_clock.ticks,
				   rt_selection_range(selection, process).until);
		RT_TRY(RT_VECTOR_PUSH(doubts, (struct doubt){i, end, UINT64_MAX}));
	}
	RT_VECTOR_SORT(doubts, compare_doubts, NULL);
	for (size_t i = doubts->count; i > 1; i--) {
		struct doubt *later = &doubts->items[i - 1];
		if (later[-1].process == later->process)
			later[-1].from = MIN(later[-1].from, later->from);
	}
	return NULL;
}

static uint64_t muting_key(uint32_t process, uint32_t function)
{
	return (uint64_t)(process + 1) << 32 | function;
}

static struct rt_error *list_mutings(const struct rt_trace *trace, struct rt_map *mutings)
{
	RT_VECTOR_EACH (muted, &trace->muted) {
		uint64_t *ticks = rt_map_at(mutings, muting_key(muted->process, muted->function));
		if (!ticks)
			return rt_error_no_memory();
		*ticks = *ticks ?: muted->ticks;
	}
	return NULL;
}

/* A call that is never resumed has waited for as long as a resume would have been seen. */
static struct rt_error *extend_waits(const struct rt_selection *selection,
				     struct rt_logical_calls *logical)
{
	RT_CLEANUP(rt_vector_free) doubt_list doubts = {0};
	RT_TRY(list_doubts(selection, logical, &doubts));
	RT_CLEANUP(rt_map_free) struct rt_map mutings = {0};
	RT_TRY(list_mutings(selection->trace, &mutings));
	RT_VECTOR_EACH (call, &logical->calls) {
		if (call->slices[call->slice_count - 1].end != RT_SLICE_SUSPENDED)
			continue;
		const struct doubt now = {call->slices->process, .until = call->end_ticks};
		size_t next = RT_BISECT(i, doubts.count,
					compare_doubts(&doubts.items[i], &now, NULL) < 0);
		uint64_t until = next < doubts.count ? doubts.items[next].from : 0;
		const uint64_t *muted =
			rt_map_find(&mutings, muting_key(now.process, call->slices->function));
		call->end_ticks = MAX(call->end_ticks, muted ? MIN(until, *muted) : until);
	}
	return NULL;
}

static bool has_async_method(const struct rt_trace *trace)
{
	RT_VECTOR_EACH (function, &trace->functions) {
		if (function->async_kind == RT__ASYNC_KIND__ASYNC_METHOD)
			return true;
	}
	return false;
}

struct rt_error *rt_logical_calls_build(struct rt_selection *selection,
					struct rt_logical_calls *logical)
{
	static const struct rt_pass pass = {sizeof(slice_list), .walk = scan_block,
					    .merge = merge_slices, .free_part = rt_vector_free};
	if (!has_async_method(selection->trace))
		return NULL;
	RT_TRY(rt_pass_run(selection, &pass, logical));
	RT_VECTOR_SORT(&logical->slices, compare_slices, NULL);
	const struct rt_logical_slice *slices = logical->slices.items;
	for (size_t first = 0, next = 0; first < logical->slices.count; first = next) {
		while (next < logical->slices.count &&
		       !compare_calls(&slices[next], slices[first].process, slices[first].call))
			next++;
		RT_TRY(RT_VECTOR_PUSH(&logical->calls, call_of(slices + first, next - first)));
	}
	if (!selection->filter.tids.count)
		RT_TRY(extend_waits(selection, logical));

	size_t kept = 0;
	RT_VECTOR_EACH (call, &logical->calls) {
		struct rt_tick_range range = rt_selection_range(
			selection, &selection->trace->processes.items[call->slices->process]);
		if (call->start_ticks < range.until && call->end_ticks >= range.from)
			logical->calls.items[kept++] = *call;
	}
	logical->calls.count = kept;
	return NULL;
}

void rt_logical_calls_free(struct rt_logical_calls *logical)
{
	rt_vector_free(&logical->slices);
	rt_vector_free(&logical->calls);
}

const struct rt_logical_call *rt_logical_call_by_id(const struct rt_logical_calls *logical,
						    uint32_t process, uint64_t id)
{
	const struct rt_logical_call *calls = logical->calls.items;
	size_t at =
		RT_BISECT(i, logical->calls.count, compare_calls(calls[i].slices, process, id) < 0);
	return at < logical->calls.count && !compare_calls(calls[at].slices, process, id)
		       ? &calls[at]
		       : NULL;
}

bool rt_logical_call_is_shown(const struct rt_selection *selection,
			      const struct rt_logical_call *call)
{
	double ns = (double)(call->end_ticks - call->start_ticks) *
		    selection->trace->processes.items[call->slices->process].ns_per_tick;
	return rt_selection_has_call(selection, call->slices->function, false, 0) &&
	       ns >= (double)selection->filter.longer_than_ns;
}

uint64_t rt_logical_slice_end(const struct rt_logical_call *call, size_t index)
{
	const struct rt_logical_slice *slice = &call->slices[index];
	return index + 1 < call->slice_count
		       ? MAX(MIN(slice->end_ticks, slice[1].start_ticks), slice->start_ticks)
		       : slice->end_ticks;
}

uint64_t rt_logical_wait_end(const struct rt_logical_call *call, size_t index)
{
	const struct rt_logical_slice *slice = &call->slices[index];
	uint64_t end = rt_logical_slice_end(call, index);
	if (index + 1 == call->slice_count)
		return MAX(call->end_ticks, end);
	return slice[1].number == slice->number + 1 ? MAX(slice[1].start_ticks, end) : end;
}

static struct rt_period period_of(const struct rt_trace *trace, uint32_t thread, uint64_t from,
				  uint64_t until)
{
	const struct rt_trace_process *process = rt_trace_process_of(trace, thread);
	return (struct rt_period){thread, rt_trace_time(trace, process, from),
				  rt_trace_time(trace, process, until)};
}

struct rt_period rt_logical_call_period(const struct rt_trace *trace,
					const struct rt_logical_call *call)
{
	return period_of(trace, call->slices->thread, call->start_ticks, call->end_ticks);
}

struct rt_period rt_logical_slice_period(const struct rt_trace *trace,
					 const struct rt_logical_call *call, size_t index)
{
	return period_of(trace, call->slices[index].thread, call->slices[index].start_ticks,
			 rt_logical_slice_end(call, index));
}

void rt_running_add(struct rt_running *running, const struct rt_trace *trace,
		    const struct rt_logical_slice *slice, uint64_t from, uint64_t until)
{
	const struct rt_period period = period_of(trace, slice->thread, from, until);
	const struct rt_split split = rt_split_raw(trace, period);
	running->ns += period.end_ns - period.start_ns;
	for (int part = 0; part < RT_PART_STALL; part++)
		running->split.ns[part] += split.ns[part];
	running->split.has_states &= split.has_states;
	running->split.has_pauses &= split.has_pauses;
}
