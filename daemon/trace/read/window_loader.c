#include "trace/read/window_loader.h"

#include <sys/param.h>

#include "base/order.h"
#include "trace/read/definitions.h"
#include "trace/read/row_loader.h"

static void raise_to(uint64_t *count, uint64_t value)
{
	*count = MAX(*count, value);
}

/* A segment repeats the first of these, so a later one may be older. */
struct rt_error *rt_loader_add_flight(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Flight *message = unpacked;
	struct rt_trace_flight *flight = &loader->trace->flight;
	struct rt_loader_flight *own = &loader->flight;
	if (!message->keep_ns)
		return rt_error_damaged();
	if (!own->is_windowed) {
		own->is_windowed = true;
		own->first_block = loader->trace->blocks.count;
		own->first_reason = flight->reasons.count;
	}
	flight->keep_ns = message->keep_ns;
	flight->memory_bytes = message->memory_bytes;
	raise_to(&own->events, message->events);
	raise_to(&own->losses, message->losses);
	raise_to(&own->saved_events, message->saved_events);
	raise_to(&own->saved_losses, message->saved_losses);
	for (size_t i = 0; i < message->n_triggers; i++) {
		if (i == flight->triggers.count) {
			struct rt_trace_trigger trigger = {0};
			RT_TRY(rt_define_text(loader->trace, message->triggers[i], &trigger.text));
			RT_TRY(RT_VECTOR_PUSH(&flight->triggers, trigger));
		}
		if (i == own->calls.count)
			RT_TRY(RT_VECTOR_PUSH(&own->calls, 0));
		uint64_t known = own->calls.items[i];
		raise_to(&own->calls.items[i], i < message->n_calls ? message->calls[i] : 0);
		flight->triggers.items[i].calls += own->calls.items[i] - known;
	}
	return NULL;
}

struct rt_error *rt_loader_add_window(struct rt_loader *loader, const void *unpacked)
{
	const Rt__Window *message = unpacked;
	struct rt_trace *trace = loader->trace;
	const struct rt_trace_process *process =
		&trace->processes.items[trace->processes.count - 1];
	const Rt__SlowCall *call = message->call;
	if (!loader->flight.is_windowed || !message->serial ||
	    message->start_ticks > message->end_ticks ||
	    (message->reason == RT__WINDOW_REASON__REASON_TRIGGER) != (call != NULL))
		return rt_error_damaged();
	struct rt_trace_reason reason = {
		.process = trace->processes.count - 1,
		.serial = message->serial,
		.kind = message->reason,
		.start_ticks = message->start_ticks,
		.end_ticks = message->end_ticks,
		.wanted_start_ticks = MIN(message->wanted_start_ticks, message->start_ticks),
		.was_cut = message->was_cut,
	};
	if (call) {
		if (call->trigger >= trace->flight.triggers.count ||
		    call->function >= process->functions.count ||
		    call->start_ticks > call->end_ticks)
			return rt_error_damaged();
		reason.trigger = call->trigger;
		reason.thread = call->thread;
		reason.tid = call->tid;
		reason.function = process->functions.items[call->function];
		reason.call_start_ticks = call->start_ticks;
		reason.call_end_ticks = call->end_ticks;
		reason.has_returned = call->has_returned;
	}
	RT_TRY(RT_VECTOR_RESERVE(&trace->flight.reasons, trace->flight.reasons.count + 1));
	uint64_t *number = rt_map_at(&loader->flight.reason_numbers, message->serial);
	if (!number)
		return rt_error_no_memory();
	*number = *number ?: ++trace->flight.reasons.count;
	trace->flight.reasons.items[*number - 1] = reason;
	return NULL;
}

static int compare_reasons(const void *left, const void *right)
{
	const struct rt_trace_reason *a = left, *b = right;
	return RT_COMPARE(a->start_ticks, b->start_ticks) ?: RT_COMPARE(a->serial, b->serial);
}

static struct rt_error *merge_reasons(struct rt_loader *loader)
{
	struct rt_trace_flight *flight = &loader->trace->flight;
	size_t first = loader->flight.first_reason;
	if (first == flight->reasons.count)
		return NULL;
	qsort(flight->reasons.items + first, flight->reasons.count - first,
	      sizeof(*flight->reasons.items), compare_reasons);
	struct rt_trace_window *window = NULL;
	for (size_t i = first; i < flight->reasons.count; i++) {
		struct rt_trace_reason *reason = &flight->reasons.items[i];
		if (reason->kind == RT__WINDOW_REASON__REASON_TRIGGER) {
			flight->triggers.items[reason->trigger].saved_calls++;
			reason->thread = rt_loader_find_thread(loader, reason->thread);
		}
		if (!window || reason->start_ticks > window->end_ticks) {
			const struct rt_trace_window begun = {
				.process = reason->process,
				.start_ticks = reason->start_ticks,
				.wanted_start_ticks = UINT64_MAX,
				.first_reason = i,
			};
			RT_TRY(RT_VECTOR_PUSH(&flight->windows, begun));
			window = &flight->windows.items[flight->windows.count - 1];
		}
		raise_to(&window->end_ticks, reason->end_ticks);
		window->wanted_start_ticks =
			MIN(window->wanted_start_ticks, reason->wanted_start_ticks);
		window->reason_count++;
	}
	return NULL;
}

static int compare_blocks(const void *left, const void *right)
{
	const struct rt_trace_block *a = left, *b = right;
	return RT_COMPARE(a->thread, b->thread)
		       ?: RT_COMPARE(a->start_ticks, b->start_ticks)
		       ?: RT_COMPARE(a->end_ticks, b->end_ticks)
		       ?: RT_COMPARE(a->events_before, b->events_before)
		       ?: RT_COMPARE(a->file, b->file)
		       ?: RT_COMPARE(a->columns_offset, b->columns_offset);
}

/* A snapshot says nothing new once a block has been saved that covers its instant. */
static void order_blocks(struct rt_trace *trace, size_t first)
{
	struct rt_trace_block *blocks = trace->blocks.items;
	if (first == trace->blocks.count)
		return;
	qsort(blocks + first, trace->blocks.count - first, sizeof(*blocks), compare_blocks);
	size_t kept = first + 1;
	for (size_t i = kept; i < trace->blocks.count; i++) {
		const struct rt_trace_block *before = &blocks[kept - 1];
		if (!blocks[i].is_snapshot || blocks[i].thread != before->thread ||
		    blocks[i].start_ticks > before->end_ticks)
			blocks[kept++] = blocks[i];
	}
	trace->blocks.count = kept;
}

/* The last, from `first` on, that has begun by `ticks`; or NULL. */
static struct rt_trace_window *window_at(const struct rt_trace_flight *flight, size_t first,
					 uint64_t ticks)
{
	size_t begun = RT_BISECT(i, flight->windows.count - first,
				 flight->windows.items[first + i].start_ticks <= ticks);
	return begun ? &flight->windows.items[first + begun - 1] : NULL;
}

/* `is_whole`: no block is missing, so a thread stood still from its last op to the window's end. */
static void place_blocks(struct rt_trace *trace, size_t first, size_t first_window, bool is_whole)
{
	for (size_t i = first; i < trace->blocks.count; i++) {
		struct rt_trace_block *block = &trace->blocks.items[i], *next = block + 1;
		bool has_next = i + 1 < trace->blocks.count && next->thread == block->thread;
		struct rt_trace_window *window =
			window_at(&trace->flight, first_window, block->start_ticks);
		block->rank = i - first;
		if (window)
			window->events += block->event_count;
		if (window && is_whole) {
			uint64_t end =
				MIN(window->end_ticks, has_next ? next->start_ticks : UINT64_MAX);
			block->idle_ticks = end - MIN(end, block->end_ticks);
			block->end_ticks += block->idle_ticks;
		}
		if (has_next)
			next->follows_hole = next->start_ticks > block->end_ticks;
	}
}

struct rt_error *rt_loader_join_windows(struct rt_loader *loader)
{
	struct rt_trace *trace = loader->trace;
	const struct rt_loader_flight *own = &loader->flight;
	size_t first_window = trace->flight.windows.count;
	RT_TRY(merge_reasons(loader));
	order_blocks(trace, own->first_block);
	uint64_t absent = own->saved_events - MIN(own->saved_events, loader->tally.events);
	place_blocks(trace, own->first_block, first_window, !absent && !loader->write_failed);

	uint64_t losses = own->losses - MIN(own->losses, own->saved_losses);
	loader->tally.outside_windows = own->events - MIN(own->events, own->saved_events) + losses;
	trace->flight.expired_events += loader->tally.outside_windows;
	trace->flight.expired_losses += losses;
	/* What a failed write dropped has a gap of its own. */
	if (loader->write_failed)
		return NULL;
	loader->tally.events += absent;
	if (!loader->began_late)
		return rt_loader_add_loss(trace, absent, RT_LOSS_MISSING);
	trace->expired_events += absent;
	return NULL;
}

void rt_loader_forget_flight(struct rt_loader *loader)
{
	rt_vector_free(&loader->flight.calls);
	rt_map_free(&loader->flight.reason_numbers);
	loader->flight = (struct rt_loader_flight){0};
}
