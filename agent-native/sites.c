#include "agent-native/sites.h"

#include "agent-native/gate.h"
#include "agent-native/modules.h"
#include "agent-native/patch/stubs.h"
#include "agent-native/plans.h"
#include "agent-native/settings.h"
#include "agent-native/tail_calls.h"
#include "proto/futex.h"

uint32_t rt_sites_take(uint32_t count)
{
	uint32_t first = rt_agent.process->site_count + 1;
	if (first + count > rt_agent.ring.geometry.sites)
		return RT_SITE_OVER_LIMIT;
	rt_agent.process->site_count += count;
	atomic_store_explicit(&rt_agent.ring.header->has_hooks, 1, memory_order_relaxed);
	atomic_store(&rt_agent.ring.header->has_new_sites, 1);
	if (atomic_load(&rt_agent.ring.header->judges_sites))
		rt_ring_doorbell(rt_agent.ring.header);
	return first;
}

static void enter_in_index(const struct rt_hook *hook, struct rt_ring_entry *entry, uint32_t number)
{
	struct rt_ring *ring = &rt_agent.ring;
	ring->sites[number].entry = (uint32_t)(entry - ring->index);
	bool is_stacked = rt_settings.takes_stacks && rt_site_enters(hook->kind) &&
			  rt_local.activity != RT_CALIBRATING;
	/* The module may have been unloaded during the tail call. */
	const uint32_t tail = hook->kind == RT_SITE_PEXIT && ring->sites[number].address_module
				      ? rt_tail_bits_of_new_site((const uint8_t *)hook->address)
				      : 0;
	/* A function that has yet to make its last call has no result. */
	bool may_have_values = !tail && rt_plan_is_possible(number);
	const uint32_t mode = may_have_values ? RT_MODE_VALUES : RT_MODE_TIMED | tail;
	atomic_store_explicit(&entry->site_and_mode,
			      number << RT_SITE_SHIFT | (is_stacked ? RT_MODE_STACKED : mode),
			      memory_order_relaxed);
	if (may_have_values)
		rt_plan_ask(number);
	/* Release: a hook that finds the key uses the site. */
	atomic_store_explicit(&entry->key, rt_site_key(hook->kind, hook->function, hook->address),
			      memory_order_release);
	/* Or the page fault for its _pexit would count as the function's own time. */
	if (hook->kind == RT_SITE_PENTER)
		atomic_fetch_or(
			&ring->index[rt_site_first_entry(RT_SITE_PEXIT, 0, hook->address)].key, 0);
}

/* Only x86-64 has stubs. */
static bool is_return(const uint8_t *code)
{
	enum {
		REPEAT = 0xf3,
		RETURN = 0xc3
	};
	return code[*code == REPEAT] == RETURN;
}

uint32_t rt_site_define(const struct rt_hook *hook)
{
	struct rt_ring *ring = &rt_agent.ring;
	/* First, as finding a new module can forget sites. */
	uint16_t function_module = hook->function ? rt_module_number(hook->function) : 0;
	uintptr_t address = rt_stubs_origin(hook->address);
	/* Not calibration's own: this very function may have called a patched one. */
	if (address != hook->address && rt_local.activity == RT_CALIBRATING)
		return RT_SITE_OVER_LIMIT << RT_SITE_SHIFT;
	uint16_t address_module = address ? rt_module_number(address) : 0;

	bool found;
	struct rt_ring_entry *entry = rt_site_probe(hook, &found);
	if (found)
		return entry->site_and_mode;
	uint32_t number = rt_sites_take(1);
	if (number == RT_SITE_OVER_LIMIT)
		return RT_SITE_OVER_LIMIT << RT_SITE_SHIFT;

	uintptr_t distance = hook->frame_pointer - hook->stack;
	ring->sites[number] = (struct rt_ring_site){
		.kind = hook->kind,
		.function = address == hook->address ? hook->function : hook->address,
		.address = address,
		.function_module = function_module,
		.address_module = address_module,
		.frame_pointer_distance = distance <= INT32_MAX ? (int32_t)distance : -1,
	};
	if (address != hook->address)
		ring->sites[number].returns = is_return((const uint8_t *)hook->address);
	enter_in_index(hook, entry, number);
	return entry->site_and_mode;
}

/* This may hide a site that was placed beyond one of these. It is then defined a second time. */
void rt_sites_forget(const struct rt_site_range *range)
{
	struct rt_ring *ring = &rt_agent.ring;
	if (range->first)
		rt_tail_calls_forget();
	for (uint32_t number = range->first; number && number <= range->last; number++) {
		const struct rt_ring_site *site = &ring->sites[number];
		struct rt_ring_entry *entry = &ring->index[site->entry & rt_agent.index_mask];
		if ((site->function_module == range->module ||
		     site->address_module == range->module) &&
		    entry->site_and_mode >> RT_SITE_SHIFT == number)
			atomic_store_explicit(&entry->key, 0, memory_order_relaxed);
	}
}

/* Not those that name a second module, which may have changed. */
void rt_sites_recall(const struct rt_site_range *range)
{
	for (uint32_t number = range->first; number && number <= range->last; number++) {
		const struct rt_ring_site *site = &rt_agent.ring.sites[number];
		if ((site->function_module | site->address_module) == 0 ||
		    (site->function && site->function_module != range->module) ||
		    (site->address && site->address_module != range->module))
			continue;
		const struct rt_hook hook = {
			.kind = site->kind, .function = site->function, .address = site->address};
		bool found;
		struct rt_ring_entry *entry = rt_site_probe(&hook, &found);
		if (!found)
			enter_in_index(&hook, entry, number);
	}
}
