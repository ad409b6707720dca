#include "collect/flight/reasons.h"

#include <sys/param.h>

#include "base/order.h"

enum {
	/* After a call, this part of what was saved before it. */
	LEADS_IN_A_TAIL = 10,
	MOST_RIDERS = 100,
	/* A window that stays open is written again each time that it has grown by this part. */
	GROWTH_TO_TELL = 8,
};

static struct rt_reason new_reason(struct rt_reasons *reasons, Rt__WindowReason kind,
				   uint64_t lead_ns, uint64_t ticks, uint64_t whole_from)
{
	uint64_t wanted = ticks - MIN(ticks, rt_reasons_ticks(reasons, lead_ns));
	wanted = MAX(wanted, MIN(reasons->start_ticks, ticks));
	return (struct rt_reason){
		.serial = ++reasons->last_serial,
		.kind = kind,
		.span = {MAX(wanted, whole_from), MAX(ticks, whole_from)},
		.wanted_from = wanted,
	};
}

struct rt_reason rt_reason_of_present(struct rt_reasons *reasons, Rt__WindowReason kind,
				      uint64_t whole_from, uint64_t now)
{
	return new_reason(reasons, kind, reasons->plan->keep_ns, now, whole_from);
}

static uint64_t length_ns(const struct rt_reasons *reasons, const struct rt_fired_call *call)
{
	return (uint64_t)((double)(call->end_ticks - call->start_ticks) / reasons->ticks_per_ns);
}

static void set_call(struct rt_reasons *reasons, struct rt_reason *reason,
		     const struct rt_fired_call *call)
{
	reason->call = *call;
	rt_flight_plan_note_call(reasons->plan, length_ns(reasons, call));
	if (reason->was_cut || reason->is_rider)
		return;
	uint64_t tail_ns = reasons->plan->triggers.items[call->trigger].lead_ns / LEADS_IN_A_TAIL;
	uint64_t end =
		call->is_open ? UINT64_MAX : call->end_ticks + rt_reasons_ticks(reasons, tail_ns);
	reason->span.until = MAX(MAX(end, reason->span.from), reason->written_until);
}

/* False if the call has no reason. */
static bool update_call(struct rt_reasons *reasons, const struct rt_fired_call *call)
{
	RT_VECTOR_EACH (reason, &reasons->all) {
		const struct rt_fired_call *open = &reason->call;
		if (open->is_open && open->thread == call->thread && open->depth == call->depth &&
		    open->start_ticks == call->start_ticks) {
			if (call->is_open)
				return true;
			set_call(reasons, reason, call);
			reason->written_until = 0;
			return true;
		}
	}
	return false;
}

static struct rt_reason *reason_around(const struct rt_reasons *reasons,
				       const struct rt_fired_call *call)
{
	RT_VECTOR_EACH (reason, &reasons->all) {
		if (!call->is_open && !reason->is_rider && reason->span.from <= call->start_ticks &&
		    call->end_ticks <= reason->span.until)
			return reason;
	}
	return NULL;
}

/*
 * A call that lies within another's window rides along, if its own would add nothing worth a
 * window: so a burst takes little of the hour's calls.
 */
static struct rt_error *add_call(struct rt_reasons *reasons, const struct rt_fired_call *call,
				 uint64_t whole_from)
{
	struct rt_reason *host = reason_around(reasons, call);
	uint64_t call_ns = length_ns(reasons, call);
	bool is_allowed = host ? host->riders < MOST_RIDERS : rt_flight_plan_admit(reasons->plan);
	if (!is_allowed && !rt_flight_plan_stands_out(reasons->plan, call_ns))
		return NULL;
	uint64_t lead_ns = host ? 0 : reasons->plan->triggers.items[call->trigger].lead_ns;
	struct rt_reason reason = new_reason(reasons, RT__WINDOW_REASON__REASON_TRIGGER, lead_ns,
					     call->start_ticks, host ? 0 : whole_from);
	if (host) {
		host->riders++;
		reason.is_rider = reason.has_stacks = true;
		reason.span.until = call->end_ticks;
	}
	set_call(reasons, &reason, call);
	return RT_VECTOR_PUSH(&reasons->all, reason);
}

/* Those that end windows come first, so that none rides in a window that will not reach it. */
static int compare_calls(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_fired_call *a = left, *b = right;
	return RT_COMPARE(b->is_known, a->is_known)
		       ?: RT_COMPARE(a->start_ticks, b->start_ticks)
		       ?: RT_COMPARE(a->depth, b->depth);
}

struct rt_error *rt_reasons_add_calls(struct rt_reasons *reasons, rt_fired_calls *calls,
				      uint64_t whole_from)
{
	RT_VECTOR_SORT(calls, compare_calls, NULL);
	RT_VECTOR_EACH (call, calls) {
		if (call->is_known && update_call(reasons, call))
			call->thread = 0;
	}
	RT_VECTOR_EACH (call, calls) {
		if (call->thread)
			RT_TRY(add_call(reasons, call, whole_from));
	}
	return NULL;
}

void rt_reasons_cut_short(struct rt_reasons *reasons, uint64_t now)
{
	RT_VECTOR_EACH (reason, &reasons->all) {
		if (reason->span.until <= now || reason->is_rider)
			continue;
		reason->span.until = MAX(now, reason->span.from);
		reason->was_cut = reason->call.is_open;
		reason->call.end_ticks = reason->was_cut ? now : reason->call.end_ticks;
		reason->written_until = 0;
	}
}

static int compare_spans(const void *left, const void *right, void *context)
{
	(void)context;
	return RT_COMPARE(((const struct rt_span *)left)->from,
			  ((const struct rt_span *)right)->from);
}

struct rt_error *rt_reasons_spans(struct rt_reasons *reasons, uint64_t now, rt_spans *out)
{
	RT_VECTOR_EACH (reason, &reasons->all) {
		if (!reason->is_rider && reason->span.from < now)
			RT_TRY(RT_VECTOR_PUSH(out, (struct rt_span){reason->span.from,
								    MIN(reason->span.until, now)}));
	}
	RT_VECTOR_SORT(out, compare_spans, NULL);
	size_t kept = 0;
	RT_VECTOR_EACH (span, out) {
		if (kept && span->from <= out->items[kept - 1].until)
			out->items[kept - 1].until = MAX(out->items[kept - 1].until, span->until);
		else
			out->items[kept++] = *span;
	}
	out->count = kept;
	return NULL;
}

struct rt_error *rt_reason_frame(const struct rt_reason *reason, struct rt_span within,
				 struct rt_frames *out)
{
	Rt__Window window = RT__WINDOW__INIT;
	window.serial = reason->serial;
	window.reason = reason->kind;
	window.start_ticks = MAX(reason->span.from, within.from);
	window.end_ticks = MIN(reason->span.until, within.until);
	if (window.start_ticks > window.end_ticks)
		return NULL;
	window.wanted_start_ticks =
		reason->span.from < within.from ? within.from : reason->wanted_from;
	window.was_cut = reason->was_cut;
	Rt__SlowCall call = RT__SLOW_CALL__INIT;
	call.trigger = reason->call.trigger;
	call.thread = reason->call.thread;
	call.tid = reason->call.tid;
	call.function = reason->call.function;
	call.start_ticks = reason->call.start_ticks;
	call.end_ticks = MAX(reason->call.end_ticks, reason->call.is_open ? window.end_ticks : 0);
	call.has_returned = reason->call.has_returned;
	window.call = reason->kind == RT__WINDOW_REASON__REASON_TRIGGER ? &call : NULL;
	return rt_frames_add(out, RT__MESSAGE_TYPE__MESSAGE_WINDOW, &window.base);
}

struct rt_error *rt_reasons_frame_news(struct rt_reasons *reasons, uint64_t whole_from,
				       uint64_t now, struct rt_frames *out)
{
	RT_VECTOR_EACH (reason, &reasons->all) {
		uint64_t end = MIN(reason->span.until, now), told = reason->written_until;
		bool has_grown = end - MIN(end, told) > (told - reason->span.from) / GROWTH_TO_TELL;
		if (told && !has_grown && (end < reason->span.until || end == told))
			continue;
		RT_TRY(rt_reason_frame(reason, (struct rt_span){0, now}, out));
		reason->written_until = end;
	}
	size_t kept = 0;
	RT_VECTOR_EACH (reason, &reasons->all) {
		if (reason->call.is_open || reason->span.until > whole_from)
			reasons->all.items[kept++] = *reason;
	}
	reasons->all.count = kept;
	return NULL;
}
