#include "collect/async/async_triggers.h"

#include <sys/param.h>

#include "base/cleanup.h"

/* `fired` has its end, and how it stands. */
static struct rt_error *judge(struct rt_triggers *triggers, struct rt_async_call *call,
			      struct rt_fired_call fired)
{
	if (!triggers || !call->trigger)
		return NULL;
	fired.trigger = call->trigger - 1;
	fired.start_ticks = call->start_ticks;
	fired.end_ticks = MAX(fired.end_ticks, fired.start_ticks);
	fired.is_known = call->has_triggered;
	uint64_t length = fired.end_ticks - fired.start_ticks;
	if (fired.is_known ? fired.is_open : length < triggers->limit_ticks.items[fired.trigger])
		return NULL;
	call->has_triggered = true;
	fired.thread = call->thread;
	fired.tid = call->tid;
	fired.depth = call->depth;
	fired.function = rt_callee_id(call->callee);
	RT_LOCK(&triggers->lock);
	return rt_triggers_add(triggers, &fired, length);
}

struct rt_error *rt_async_triggers_end(struct rt_process_state *process, struct rt_async_call *call,
				       uint64_t ticks, bool has_completed)
{
	return judge(process->triggers, call,
		     (struct rt_fired_call){.end_ticks = ticks, .has_returned = has_completed});
}

struct rt_error *rt_async_triggers_poll_track(struct rt_track *track, uint64_t ticks)
{
	RT_VECTOR_EACH (slice, &track->async.slices) {
		/* From its await on, the call is the table's. */
		if (slice->depth && !slice->await)
			RT_TRY(judge(track->process->triggers, &slice->call,
				     (struct rt_fired_call){.end_ticks = ticks, .is_open = true}));
	}
	return NULL;
}

struct rt_error *rt_async_triggers_poll(struct rt_process_state *process, uint64_t ticks)
{
	struct rt_async_calls *calls = &process->async;
	RT_VECTOR_EACH (call, &calls->given_up)
		RT_TRY(rt_async_triggers_end(process, call, ticks, false));
	calls->given_up.count = 0;
	/* After a loss, a call that seems suspended may have completed unseen. */
	const uint64_t trusted_from = MAX(calls->lost_until, calls->lossy_until);
	for (size_t i = 0; i < calls->suspended.capacity; i++) {
		struct rt_suspended_call *suspended = (void *)calls->suspended.entries[i].value;
		if (!suspended)
			continue;
		bool is_open = suspended->ticks >= trusted_from && !suspended->is_ambiguous;
		if (is_open || suspended->call.has_triggered)
			RT_TRY(judge(
				process->triggers, &suspended->call,
				(struct rt_fired_call){.end_ticks = ticks, .is_open = is_open}));
		if (!is_open)
			suspended->call.trigger = 0;
	}
	return NULL;
}
