#include "collect/async/async_slices.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/async/async_triggers.h"
#include "collect/pairing/leaveless.h"
#include "collect/pairing/pairing.h"
#include "proto/async.h"

static struct rt_async_slice *innermost(const struct rt_track *track)
{
	const struct rt_async_stack *stack = &track->async;
	return stack->slices.count ? &stack->slices.items[stack->slices.count - 1] : NULL;
}

/* The nearest below `slice` whose frame is on the track, or NULL. */
static struct rt_async_slice *caller_of(const struct rt_track *track, struct rt_async_slice *slice)
{
	if (slice->is_resumed && slice->depth)
		return NULL;
	while (slice-- > track->async.slices.items) {
		if (slice->depth)
			return slice;
	}
	return NULL;
}

static uint64_t id_of(struct rt_track *track, struct rt_async_call *call)
{
	if (!call->id)
		call->id = ++track->process->async.last_id;
	return call->id;
}

/* Tells what the innermost frame was, just before it ends. */
static struct rt_error *describe(struct rt_track *track, struct rt_async_slice *slice,
				 enum rt_slice_end end, uint32_t await, uint64_t ticks)
{
	struct rt_async_call *call = &slice->call;
	struct rt_async_slice *caller = caller_of(track, slice);
	if (caller) {
		call->parent = id_of(track, &caller->call);
		caller->last_callee = id_of(track, call);
	}
	const struct rt_frame *frame = rt_track_top(track);
	uint64_t recursion = 0;
	for (const struct rt_frame *outer = track->frames + 1; outer < frame; outer++)
		recursion += rt_frame_function(outer) == rt_frame_function(frame);
	ticks = MAX(ticks, track->block.columns.ticks);
	const uint64_t details[RT_SLICE_DETAILS] = {
		[RT_SLICE_FUNCTION] = rt_frame_function(frame),
		[RT_SLICE_CALL] = id_of(track, call),
		[RT_SLICE_PARENT] = call->parent,
		[RT_SLICE_NUMBER] = call->slices++,
		[RT_SLICE_TICKS] = ticks - frame->ticks,
		[RT_SLICE_EARLIER] =
			call->is_inherited
				? 0
				: 1 + frame->ticks - MIN(frame->ticks, call->start_ticks),
		[RT_SLICE_END] = end,
		[RT_SLICE_AWAIT] = await,
		[RT_SLICE_WAKER] = slice->waker,
		[RT_SLICE_LAST_CALLEE] = slice->last_callee,
		[RT_SLICE_RECURSION] = recursion,
		[RT_SLICE_EVENTS] = track->block.columns.events - frame->events,
	};
	slice->waker = 0;
	RT_TRY(rt_track_reserve(track, 1, 0));
	return rt_block_add(&track->block, RT_OP_SLICE, ticks, details, RT_SLICE_DETAILS);
}

/* Closes the frames down to that of the outermost slice, which it leaves. `await` may be 0. */
static struct rt_error *close_slices(struct rt_track *track, enum rt_close_reason reason,
				     uint32_t await, uint64_t ticks)
{
	struct rt_async_slice *slice = innermost(track);
	if (slice && !slice->depth)
		slice = caller_of(track, slice);
	for (; slice && slice->depth <= track->depth; slice = caller_of(track, slice)) {
		RT_TRY(rt_track_close_to(track, slice->depth, reason, ticks));
		RT_TRY(describe(track, slice, await ? RT_SLICE_SUSPENDED : RT_SLICE_CUT, await,
				ticks));
	}
	return NULL;
}

static struct rt_error *set_aside(struct rt_track *track, uint64_t ticks)
{
	uint32_t await;
	RT_TRY(rt_async_calls_name_await(&track->process->async, &track->process->sites, 0,
					 &await));
	for (size_t depth = 1; depth <= track->depth; depth++)
		RT_TRY(RT_VECTOR_PUSH(&track->async.aside,
				      rt_track_suspended_frame(track, depth, ticks)));
	RT_TRY(close_slices(track, RT_CLOSE_SUSPENDED, await, ticks));
	return rt_track_close_to(track, 0, RT_CLOSE_SUSPENDED, ticks);
}

/* To a reader, the call's length so far is its wall time. */
static void give_wall_time(struct rt_frame *frame, const struct rt_async_call *call, uint64_t ticks)
{
	frame->earlier_ticks = ticks - MIN(ticks, call->start_ticks);
	frame->earlier_events = frame->earlier_untimed = 0;
}

static struct rt_error *bring_back(struct rt_track *track, struct rt_async_slice *ended,
				   uint64_t ticks)
{
	struct rt_async_stack *stack = &track->async;
	stack->aside.count -= ended->aside_count;
	struct rt_frame *frames = stack->aside.items + stack->aside.count;
	for (struct rt_async_slice *slice = ended;
	     (slice = caller_of(track, slice)) && slice->depth <= ended->aside_count;)
		give_wall_time(&frames[slice->depth - 1], &slice->call, ticks);
	{
		RT_LOCK(&track->process->sites.lock);
		rt_leaveless_mark(&track->process->sites.functions, frames, ended->aside_count);
	}
	for (struct rt_frame *frame = frames; frame < frames + ended->aside_count; frame++)
		RT_TRY(rt_track_reopen(track, frame,
				       frame->origin == RT_FRAME_INHERITED ? RT_FRAME_INHERITED
									   : RT_FRAME_RESUMED,
				       ticks));
	return NULL;
}

static struct rt_error *reopen_callers(struct rt_track *track, const struct rt_async_call *call,
				       struct rt_frame frame, uint64_t ticks)
{
	if (call->is_inherited)
		return rt_track_lose_callers(track, ticks);
	const struct rt_caller_path *paths = track->process->async.paths.items;
	uint32_t callees[RT_MOST_LOGICAL_CALLERS], count = 0;
	for (uint32_t path = call->callers; path; path = paths[path - 1].outer)
		callees[count++] = paths[path - 1].callee;
	while (count--) {
		/* As managed frames, they end only when we say so. */
		frame.callee = callees[count] | RT_CALLEE_MANAGED;
		RT_TRY(rt_track_reopen(track, &frame, RT_FRAME_INHERITED, ticks));
	}
	return NULL;
}

static struct rt_error *resume(struct rt_track *track, struct rt_frame frame, uint64_t ticks)
{
	struct rt_async_slice slice = track->async.resumed;
	ticks = MAX(ticks, track->block.columns.ticks);
	slice.aside_count = (uint32_t)track->depth;
	if (track->depth)
		RT_TRY(set_aside(track, ticks));
	RT_TRY(reopen_callers(track, &slice.call, frame, ticks));
	frame.callee = slice.call.callee;
	give_wall_time(&frame, &slice.call, ticks);
	RT_TRY(rt_track_reopen(track, &frame,
			       slice.call.is_inherited ? RT_FRAME_INHERITED : RT_FRAME_RESUMED,
			       ticks));
	slice.depth = (uint32_t)track->depth;
	return RT_VECTOR_PUSH(&track->async.slices, slice);
}

static uint32_t enter_site_of(const struct rt_track *track, const struct rt_site *site)
{
	return (uint32_t)(site - track->process->sites.sites) - (site->step < 0);
}

static struct rt_async_slice slice_of_unknown_call(const struct rt_track *track,
						   const struct rt_site *machine, uint64_t ticks)
{
	return (struct rt_async_slice){
		.call = {.callee = machine->callee, .start_ticks = ticks, .is_inherited = true},
		.machine = enter_site_of(track, machine),
		.is_resumed = true,
	};
}

struct rt_error *rt_async_enter(struct rt_track *track, const struct rt_site *site,
				const struct rt_frame *frame, uint64_t ticks)
{
	const bool is_starter = site->async_role & RT_ASYNC_STARTER;
	const uint32_t machine = is_starter ? 0 : enter_site_of(track, site);
	/* Its starter's enter, or its note, may have been the last record that a gap took. */
	if (machine && !track->async.resumed.machine &&
	    track->async.event_after_gap == track->block.columns.events + 1)
		track->async.resumed = slice_of_unknown_call(track, site, ticks);
	track->async.event_after_gap = 0;
	if (machine && track->async.resumed.machine == machine) {
		struct rt_error *err = resume(track, *frame, ticks);
		track->async.resumed.machine = 0;
		return err;
	}
	struct rt_async_slice *starting = innermost(track);
	if (machine && starting && !starting->machine) {
		starting->machine = machine;
		return NULL;
	}
	RT_TRY(rt_track_enter(track, frame, ticks));
	const struct rt_async_slice slice = {
		.call = {.start_ticks = track->block.columns.ticks,
			 .callee = frame->callee,
			 .thread = track->thread.id,
			 .tid = track->thread.tid,
			 .depth = (uint32_t)track->depth,
			 .trigger = site->async_trigger},
		.machine = machine,
		.depth = (uint32_t)track->depth,
		.has_starter = is_starter,
	};
	return RT_VECTOR_PUSH(&track->async.slices, slice);
}

static struct rt_error *end_frame(struct rt_track *track, struct rt_async_slice *slice,
				  uint64_t ticks)
{
	RT_TRY(rt_track_close_to(track, slice->depth, RT_CLOSE_UNWOUND, ticks));
	if (slice->await) {
		RT_TRY(describe(track, slice, RT_SLICE_SUSPENDED, slice->await, ticks));
		return rt_track_close_to(track, slice->depth - 1, RT_CLOSE_SUSPENDED, ticks);
	}
	/* Until another call refers to it, one that never waited is like any other. */
	if (slice->call.id)
		RT_TRY(describe(track, slice,
				slice->has_thrown ? RT_SLICE_THREW : RT_SLICE_RETURNED, 0, ticks));
	RT_TRY(rt_track_leave(track, ticks, slice->has_thrown ? &slice->exception : NULL));
	return rt_async_triggers_end(track->process, &slice->call, track->block.columns.ticks,
				     true);
}

static struct rt_error *end_slice(struct rt_track *track, struct rt_async_slice *slice,
				  uint64_t ticks)
{
	if (slice->depth && slice->depth <= track->depth)
		RT_TRY(end_frame(track, slice, ticks));
	bool has_callers_to_close = slice->is_resumed && slice->depth;
	slice->depth = 0;
	if (!has_callers_to_close)
		return NULL;
	RT_TRY(rt_track_close_to(track, 0, RT_CLOSE_SUSPENDED, ticks));
	return slice->aside_count ? bring_back(track, slice, track->block.columns.ticks) : NULL;
}

struct rt_error *rt_async_leave(struct rt_track *track, const struct rt_site *site, uint64_t ticks,
				const uint64_t *exception)
{
	struct rt_async_slice *slice = innermost(track);
	const bool is_starter = site->async_role & RT_ASYNC_STARTER;
	if (!slice || (is_starter ? slice->call.callee != site->callee
				  : slice->machine != enter_site_of(track, site)))
		return rt_track_mark(track, RT_OP_STRAY_LEAVE, ticks,
				     rt_stored_callee(site->callee));
	if (!is_starter && slice->has_starter)
		return NULL;
	if (exception) {
		slice->has_thrown = true;
		slice->exception = *exception;
	}
	RT_TRY(end_slice(track, slice, ticks));
	track->async.slices.count--;
	return NULL;
}

bool rt_async_leave_is_event(const struct rt_track *track)
{
	const struct rt_async_slice *slice = innermost(track);
	return slice && slice->depth && slice->depth <= track->depth && !slice->await;
}

/* The clocks of two cores differ a little, so a prompt resume may seem to precede its await. */
enum {
	MOST_SKEW_TICKS = 4096
};

static uint64_t key_of(uint64_t payload)
{
	return payload % (1ULL << RT_ASYNC_DETAIL_SHIFT);
}

/* What the table keeps of the call is as it will be once this slice has ended. */
static struct rt_error *suspend(struct rt_track *track, struct rt_async_slice *slice,
				uint64_t payload)
{
	struct rt_async_call call = slice->call;
	call.slices++;
	slice->is_unboxed = false;
	return rt_async_calls_suspend(&track->process->async, key_of(payload), &call,
				      slice->await_ticks);
}

static struct rt_error *apply_await(struct rt_track *track, struct rt_async_slice *slice,
				    const struct rt_site *machine, uint64_t payload, uint64_t ticks)
{
	struct rt_process_state *process = track->process;
	uint32_t first = rt_async_site(machine->async_role);
	uint32_t site = first ? first + rt_async_detail(payload) : 0;
	RT_TRY(rt_async_calls_name_await(&process->async, &process->sites,
					 site < process->ring.geometry.sites ? site : 0,
					 &slice->await));
	struct rt_async_slice *caller = caller_of(track, slice);
	if (caller)
		slice->call.parent = id_of(track, &caller->call);
	id_of(track, &slice->call);
	if (!slice->is_resumed)
		RT_TRY(rt_async_calls_add_path(&process->async, track->frames + 1, slice->depth - 1,
					       &slice->call.callers));
	slice->await_ticks = ticks;
	slice->is_unboxed = true;
	return rt_async_identity(payload) ? suspend(track, slice, payload) : NULL;
}

/* Those that await a resumed call run within its last slice, and are no part of it. */
static struct rt_error *apply_done(struct rt_track *track, struct rt_async_slice *slice,
				   uint64_t payload, uint64_t ticks)
{
	slice->await = 0;
	slice->is_unboxed = false;
	slice->has_thrown = rt_async_detail(payload) == RT_ASYNC_THREW;
	if (slice->has_thrown)
		RT_TRY(rt_site_table_exception(&track->process->sites, rt_async_identity(payload),
					       &slice->exception));
	return slice->is_resumed ? end_slice(track, slice, ticks) : NULL;
}

/* `*is_applied` is false if it is too early to say which call is resumed. */
static struct rt_error *apply_resume(struct rt_track *track, const struct rt_site *machine,
				     uint64_t payload, uint64_t ticks, bool *is_applied)
{
	struct rt_async_calls *calls = &track->process->async;
	struct rt_async_slice *outer = innermost(track), *slice = &track->async.resumed;
	/* An awaiter may resume the call before it has returned. */
	if (outer && outer->is_unboxed && outer->machine == rt_async_site(payload))
		RT_TRY(suspend(track, outer, payload));
	*is_applied = !calls->awaits_identity || rt_async_calls_have(calls, key_of(payload));
	if (!*is_applied)
		return NULL;
	*slice = slice_of_unknown_call(track, machine, ticks);
	RT_TRY(rt_async_calls_resume(calls, key_of(payload), ticks, &slice->call));
	if (outer && !outer->depth && slice->call.id && outer->call.parent == slice->call.id)
		slice->waker = outer->call.id;
	return NULL;
}

struct rt_error *rt_async_note(struct rt_track *track, const struct rt_copied_record *note,
			       uint64_t turn_until, uint64_t *waits_at)
{
	const uint64_t payload = note->word >> RT_PAYLOAD_SHIFT;
	const uint64_t ticks = rt_checked_ticks(track, note->ticks) ?: 1;
	const enum rt_record_kind kind = rt_record_kind(note);
	const struct rt_site *machine;
	RT_TRY(rt_site_table_resolve(&track->process->sites, rt_async_site(payload), &machine));
	if (!machine || machine->step <= 0 || !(machine->async_role & RT_ASYNC_MACHINE))
		return NULL;
	struct rt_async_slice *slice = innermost(track);
	if (kind != RT_NOTE_ASYNC_RESUME &&
	    (!slice || slice->machine != rt_async_site(payload) || !slice->depth ||
	     slice->depth > track->depth || (kind == RT_NOTE_ASYNC_BOXED && !slice->is_unboxed)))
		return NULL;
	if (kind == RT_NOTE_ASYNC_DONE)
		return apply_done(track, slice, payload, ticks);

	/* The call may have been resumed since its await; or its box may have had another owner. */
	bool is_due_at_await = kind == RT_NOTE_ASYNC_BOXED &&
			       !rt_async_calls_have(&track->process->async, key_of(payload));
	uint64_t place = is_due_at_await ? slice->await_ticks : ticks;
	if (kind == RT_NOTE_ASYNC_RESUME && place <= turn_until &&
	    !rt_async_calls_have(&track->process->async, key_of(payload)))
		place += MOST_SKEW_TICKS;
	bool is_applied = place <= turn_until;
	if (is_applied && kind == RT_NOTE_ASYNC_RESUME)
		RT_TRY(apply_resume(track, machine, payload, ticks, &is_applied));
	else if (is_applied)
		RT_TRY(kind == RT_NOTE_ASYNC_AWAIT
			       ? apply_await(track, slice, machine, payload, ticks)
			       : suspend(track, slice, payload));
	*waits_at = is_applied ? 0 : place;
	return NULL;
}

uint64_t rt_async_unboxed_since(const struct rt_track *track)
{
	const struct rt_async_slice *slice = innermost(track);
	return slice && slice->is_unboxed ? slice->await_ticks : 0;
}

/* Only a resumed slice has more to it than its frame, which is closed as any muted one is. */
void rt_async_mark_muted(struct rt_track *track)
{
	const struct rt_site_table *table = &track->process->sites;
	struct rt_async_stack *stack = &track->async;
	if (stack->resumed.machine && !table->sites[stack->resumed.machine].step)
		stack->resumed.machine = 0;
	size_t kept = 0;
	RT_VECTOR_EACH (slice, &stack->slices) {
		slice->is_muted =
			table->functions.functions.items[rt_callee_id(slice->call.callee) - 1]
				.is_muted;
		slice->is_unboxed &= !slice->is_muted;
		if (!slice->is_muted || (slice->is_resumed && slice->depth))
			stack->slices.items[kept++] = *slice;
	}
	stack->slices.count = kept;
}

struct rt_error *rt_async_end_muted(struct rt_track *track)
{
	struct rt_async_slice *last = innermost(track);
	struct rt_async_slice *slice = last && !last->depth ? caller_of(track, last) : last;
	if (!slice || !slice->is_muted || slice->depth <= track->depth)
		return NULL;
	RT_TRY(end_slice(track, slice, track->block.columns.ticks));
	memmove(slice, slice + 1, (last - slice) * sizeof(*slice));
	track->async.slices.count--;
	return NULL;
}

struct rt_error *rt_async_abandon(struct rt_track *track, enum rt_close_reason reason,
				  uint64_t ticks)
{
	struct rt_async_stack *stack = &track->async;
	RT_TRY(close_slices(track, reason, 0, ticks));
	RT_VECTOR_EACH (slice, &stack->slices) {
		if (slice->depth && (!slice->await || slice->is_unboxed))
			RT_TRY(rt_async_triggers_end(track->process, &slice->call,
						     track->block.columns.ticks, false));
	}
	stack->slices.count = stack->aside.count = stack->resumed.machine = 0;
	stack->event_after_gap = track->block.columns.events + 1;
	return NULL;
}

void rt_async_stack_free(struct rt_async_stack *stack)
{
	rt_vector_free(&stack->slices);
	rt_vector_free(&stack->aside);
}
