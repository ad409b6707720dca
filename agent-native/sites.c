#include "agent-native/sites.h"

#include "agent-native/modules.h"

uint32_t rt_sites_take(uint32_t count)
{
	uint32_t first = rt_agent.process->site_count + 1;
	if (first + count > rt_agent.ring.geometry.sites)
		return RT_SITE_OVER_LIMIT;
	rt_agent.process->site_count += count;
	atomic_store_explicit(&rt_agent.ring.header->has_hooks, 1, memory_order_relaxed);
	return first;
}

uint32_t rt_site_define(const struct rt_hook *hook)
{
	struct rt_ring *ring = &rt_agent.ring;
	/* First, as finding a new module can forget sites. */
	uint16_t function_module = hook->function ? rt_module_number(hook->function) : 0;
	uint16_t address_module = hook->address ? rt_module_number(hook->address) : 0;

	bool found;
	struct rt_ring_entry *entry = rt_site_probe(hook, &found);
	if (found)
		return entry->site_bits;
	uint32_t number = rt_sites_take(1);
	if (number == RT_SITE_OVER_LIMIT)
		return RT_SITE_OVER_LIMIT << RT_SITE_SHIFT;

	uintptr_t distance = hook->frame_pointer - hook->stack;
	ring->sites[number] = (struct rt_ring_site){
		.kind = hook->kind,
		.function = hook->function,
		.address = hook->address,
		.function_module = function_module,
		.address_module = address_module,
		.frame_pointer_distance = distance <= INT32_MAX ? (int32_t)distance : -1,
		.entry = (uint32_t)(entry - ring->index),
	};
	atomic_store_explicit(&entry->site_bits, number << RT_SITE_SHIFT, memory_order_relaxed);
	atomic_store_explicit(&entry->mode, RT_MODE_TIMED, memory_order_relaxed);
	/* Release: a hook that finds the key uses all of the above. */
	atomic_store_explicit(&entry->key, rt_site_key(hook->kind, hook->function, hook->address),
			      memory_order_release);
	return number << RT_SITE_SHIFT;
}

/* This may hide a site that was placed beyond one of these. It is then defined a second time. */
void rt_sites_forget(uintptr_t start, uintptr_t end)
{
	struct rt_ring *ring = &rt_agent.ring;
	for (uint32_t number = 1; number <= rt_agent.process->site_count; number++) {
		const struct rt_ring_site *site = &ring->sites[number];
		struct rt_ring_entry *entry = &ring->index[site->entry & rt_agent.index_mask];
		if ((site->function - start < end - start || site->address - start < end - start) &&
		    entry->site_bits == number << RT_SITE_SHIFT)
			atomic_store_explicit(&entry->key, 0, memory_order_relaxed);
	}
}
