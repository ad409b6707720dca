#include "collect/pairing/tail_jumps.h"

#include "base/cleanup.h"
#include "collect/pairing/leaveless.h"
#include "proto/traced_targets.h"

enum {
	/* From a function's start to the end of its call to _penter. */
	MOST_ENTRY_BYTES = 15,
	/* A few tenths of a second: longer than the agent or the scheduler holds up an entry. */
	IDLE_TICKS = 1 << 29,
};

struct rt_error *rt_tail_jump_note(struct rt_track *track, const struct rt_copied_record *note)
{
	RT_TRY(rt_tail_jump_settle(track, NULL));
	struct rt_tail_jump *jump = &track->tail_jump;
	const uint32_t number = (uint32_t)note->word >> RT_SITE_SHIFT;
	const struct rt_site *site;
	RT_TRY(rt_site_table_resolve(&track->process->sites, number, &site));
	if (!site || site->step >= 0 || !(site->callee & RT_CALLEE_PLACED) ||
	    track->block.columns.events == jump->spent_events)
		return NULL;
	jump->site = number;
	jump->position = (note->word >> RT_POSITION_SHIFT) + site->rise;
	jump->target = note->ticks;
	jump->stalled = 0;
	jump->spent_events = track->block.columns.events;
	return NULL;
}

struct rt_error *rt_tail_jump_stall(struct rt_track *track, uint64_t ticks, uint64_t length)
{
	if (!track->tail_jump.site)
		return rt_track_mark(track, RT_OP_STALL, ticks, length);
	track->tail_jump.stalled += length;
	track->tail_jump.stalled_until = ticks;
	return NULL;
}

static bool is_entry_of(const struct rt_site *site, uint64_t target)
{
	return site && site->step > 0 && site->after_entry - target - 1 < MOST_ENTRY_BYTES;
}

/* The jump has led to a traced function, which the agent need not tell again. */
static void spare_notes(const struct rt_site_table *sites, const struct rt_tail_jump *jump)
{
	_Atomic uint64_t *traced = rt_traced_targets(sites->ring);
	if (jump->target & RT_TARGET_IS_FIXED) {
		rt_site_table_decline_targets(sites, jump->site);
	} else if (traced) {
		traced += rt_traced_target_place(jump->target);
		/* A store would take the line from the program's core. */
		if (atomic_load_explicit(traced, memory_order_relaxed) != jump->target)
			atomic_store_explicit(traced, jump->target, memory_order_relaxed);
	}
}

static struct rt_error *open_frame(struct rt_track *track, const struct rt_tail_jump *jump)
{
	uint32_t function;
	RT_TRY(rt_site_table_tail_function(&track->process->sites, jump->site, &function));
	/* That keeps the hot loop, which heeds no managed position, from putting methods under it.
	 */
	const bool has_methods = track->process->ring.header->dotnet != RT_DOTNET_ABSENT;
	const struct rt_frame frame = {
		.callee = function << RT_CALLEE_SHIFT | RT_CALLEE_TAIL |
			  (has_methods ? RT_CALLEE_OUTER_METHOD : 0),
		.position = jump->position,
		.stack_pointer = jump->position,
	};
	return rt_track_reopen(track, &frame, RT_FRAME_TAIL_CALL, 0);
}

struct rt_error *rt_tail_jump_settle(struct rt_track *track, const struct rt_site *next)
{
	if (!track->tail_jump.site)
		return NULL;
	const struct rt_tail_jump jump = track->tail_jump;
	track->tail_jump.site = 0;
	const struct rt_site_table *sites = &track->process->sites;
	if (is_entry_of(next, jump.target & ~RT_TARGET_IS_FIXED)) {
		spare_notes(sites, &jump);
	} else if (sites->sites[jump.site].step) {
		RT_TRY(open_frame(track, &jump));
	}
	return jump.stalled ? rt_track_mark(track, RT_OP_STALL, jump.stalled_until, jump.stalled)
			    : NULL;
}

struct rt_error *rt_tail_jump_settle_idle(struct rt_track *track, uint64_t ticks)
{
	return (int64_t)(ticks - track->block.columns.ticks) > IDLE_TICKS
		       ? rt_tail_jump_settle(track, NULL)
		       : NULL;
}

/* Whether the target of the innermost frame's jump can have led to an event. */
static bool may_lead_to(const struct rt_track *track, const struct rt_site *site, uint32_t position)
{
	const struct rt_frame *top = rt_track_top(track);
	const uint32_t inside = position + site->clearance - 1;
	if (site->callee & RT_CALLEE_MANAGED)
		return false;
	/* A signal stack may lie anywhere. */
	return rt_frame_covers(top, inside) || (rt_lies_in(&track->altstack, inside) &&
						!rt_lies_in(&track->altstack, top->position));
}

struct rt_error *rt_tail_jump_make_way(struct rt_track *track, const struct rt_site *site,
				       uint32_t position, uint64_t ticks)
{
	while (track->depth && rt_track_top(track)->callee & RT_CALLEE_TAIL &&
	       !may_lead_to(track, site, position)) {
		RT_TRY(rt_track_close_to(track, track->depth - 1, RT_CLOSE_TAIL_CALL, ticks));
		if (track->leaveless_depth)
			RT_TRY(rt_leaveless_shed(track));
	}
	return NULL;
}
