#include "collect/pairing/entry_stacks.h"

#include "base/cleanup.h"

enum {
	/* More than a stack of 8 MiB can hold. It bounds what a corrupt ring can cost. */
	MOST_FRAMES = 1 << 19
};

/* Gives NULL unless the site is an enter whose stacks are wanted. */
static struct rt_error *find_wanted(struct rt_site_table *sites, uint32_t number,
				    const struct rt_site **out)
{
	const struct rt_site *site;
	*out = NULL;
	RT_TRY(rt_site_table_resolve(sites, number, &site));
	if (!site || site->step <= 0)
		return NULL;
	RT_LOCK(&sites->lock);
	if (sites->functions.functions.items[rt_callee_id(site->callee) - 1].has_stacks)
		*out = site;
	else
		rt_site_table_decline_stacks(sites, number);
	return NULL;
}

static struct rt_error *add_frames(struct rt_entry_stack *stack, struct rt_frame_ids ids)
{
	for (uint32_t i = 0; i < ids.count && stack->frames.count < MOST_FRAMES; i++)
		RT_TRY(RT_VECTOR_PUSH(&stack->frames, ids.first + i));
	return NULL;
}

/* A hook is called from the function that it tells of, which is not its own caller. */
static struct rt_frame_ids without_callee(struct rt_frame_ids ids, const struct rt_site *site)
{
	if (!site)
		return ids;
	if (!(site->callee & RT_CALLEE_INLINED))
		return (struct rt_frame_ids){0};
	/* Without debug information there is only the host. */
	return ids.count > 1 ? (struct rt_frame_ids){ids.first + 1, ids.count - 1} : ids;
}

struct rt_error *rt_entry_stack_add_native(struct rt_entry_stack *stack,
					   struct rt_process_state *process,
					   const rt_caller_notes *notes, uint32_t number)
{
	struct rt_site_table *sites = &process->sites;
	const struct rt_site *site = NULL;
	if (number)
		RT_TRY(find_wanted(sites, number, &site));
	if (number && !site)
		return NULL;
	RT_CLEANUP(rt_vector_free) rt_places places = {0};
	RT_TRY(rt_outer_frames_list(sites, notes, &places, &stack->is_complete));
	RT_LOCK(&sites->lock);
	RT_VECTOR_EACH (place, &places) {
		struct rt_frame_ids ids;
		RT_TRY(rt_stack_table_native(&process->stacks, sites, place, &ids));
		RT_TRY(add_frames(stack, place == places.items ? without_callee(ids, site) : ids));
	}
	return NULL;
}

struct rt_error *rt_entry_stack_add_managed(struct rt_entry_stack *stack,
					    struct rt_process_state *process, uint32_t place)
{
	RT_LOCK(&process->sites.lock);
	struct rt_frame_ids ids;
	RT_TRY(rt_stack_table_managed(&process->stacks, &process->sites, place, &ids));
	stack->is_complete = false;
	return add_frames(stack, ids);
}

static struct rt_error *number_stack(const struct rt_entry_stack *stack,
				     struct rt_process_state *process, const struct rt_site *site,
				     uint32_t *id)
{
	RT_LOCK(&process->sites.lock);
	return rt_stack_table_entry(&process->stacks, &process->sites, rt_callee_id(site->callee),
				    &stack->frames, stack->is_complete, id);
}

struct rt_error *rt_entry_stack_store(struct rt_entry_stack *stack, struct rt_track *track,
				      uint32_t number, uint64_t ticks)
{
	const struct rt_site *site;
	RT_TRY(find_wanted(&track->process->sites, number, &site));
	uint32_t id = 0;
	if (site)
		RT_TRY(number_stack(stack, track->process, site, &id));
	rt_entry_stack_free(stack);
	return id ? rt_track_mark(track, RT_OP_STACK, ticks, id) : NULL;
}

void rt_entry_stack_free(struct rt_entry_stack *stack)
{
	rt_vector_free(&stack->frames);
	stack->is_complete = false;
}
