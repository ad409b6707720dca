#include "collect/choice/muting.h"

#include "collect/pairing/leaveless.h"
#include "proto/clock.h"

struct rt_error *rt_mute_function(struct rt_functions *functions, uint32_t id, uint64_t ticks)
{
	functions->functions.items[id - 1].is_muted = true;
	functions->functions.items[id - 1].muted_ticks = ticks;
	Rt__Muted muted = RT__MUTED__INIT;
	muted.function = id;
	muted.ticks = ticks;
	return rt_segment_writer_define(functions->writer, RT__MESSAGE_TYPE__MESSAGE_MUTED,
					&muted.base);
}

struct rt_error *rt_mute_with_kin(struct rt_functions *functions, uint32_t token, uint32_t *id)
{
	struct rt_known_function *added = &functions->functions.items[*id - 1];
	/* An older agent does not tell the state machine of an async method. */
	added->is_named |= !token;
	if (!token)
		return NULL;
	uint64_t *first = rt_map_at(&functions->leaders, (uint64_t)added->module << 32 | token);
	if (!first)
		return rt_error_no_memory();
	*first = *first ?: *id;
	added->leader = (uint32_t)*first;
	struct rt_known_function *leader = &functions->functions.items[added->leader - 1];
	leader->is_named |= added->is_named;
	if (!leader->is_muted || added->is_named)
		return NULL;
	RT_TRY(rt_mute_function(functions, *id, leader->muted_ticks));
	*id = 0;
	return NULL;
}

static struct rt_error *switch_off(struct rt_site_table *table, const rt_numbers *functions,
				   uint64_t ticks)
{
	struct rt_known_function *known = table->functions.functions.items;
	RT_VECTOR_EACH (id, functions)
		RT_TRY(rt_mute_function(&table->functions, (uint32_t)*id, ticks));
	for (uint32_t i = 0; i < table->functions.functions.count; i++) {
		if (known[i].leader && known[known[i].leader - 1].is_muted && !known[i].is_muted &&
		    !known[i].is_named)
			RT_TRY(rt_mute_function(&table->functions, i + 1, ticks));
	}
	for (struct rt_site *site = table->sites; site < table->sites + table->end; site++) {
		if (site->step && known[rt_callee_id(site->callee) - 1].is_muted)
			rt_site_table_switch_off(table, site);
	}
	return NULL;
}

static struct rt_error *mark_muted(struct rt_drainer *drainer, const rt_numbers *functions,
				   uint64_t ticks)
{
	struct rt_process_state *process = &drainer->process;
	RT_LOCK(&process->sites.lock);
	RT_TRY(switch_off(&process->sites, functions, ticks));
	RT_TRY(rt_patched_give_up_muted(&process->sites, process->pid));
	struct rt_parked_stack *parked;
	TAILQ_FOREACH(parked, &process->parking.oldest_first, by_age)
	rt_leaveless_mark(&process->sites.functions, parked->frames, parked->depth);
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (!slot->stream)
			continue;
		struct rt_track *track = &slot->stream->track;
		if (track->depth)
			rt_leaveless_mark(&process->sites.functions, track->frames + 1,
					  track->depth);
		track->leaveless_depth = track->depth;
		rt_async_mark_muted(track);
	}
	return NULL;
}

/*
 * Threads see the new modes at different times, so one may write an enter and not its leave, or the
 * reverse. That does not matter, as all their records of the function are dropped from here.
 */
struct rt_error *rt_mute(struct rt_drainer *drainer, const rt_numbers *functions)
{
	struct rt_process_state *process = &drainer->process;
	uint64_t ticks = rt_ticks(process->cycle_counter);
	RT_TRY(rt_drainer_round(drainer, RT_DRAIN_ALL, &(bool){false}));

	RT_TRY(mark_muted(drainer, functions, ticks));
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (slot->stream)
			RT_TRY(rt_leaveless_shed(&slot->stream->track));
	}
	return NULL;
}
