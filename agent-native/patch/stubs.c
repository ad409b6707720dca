#include "agent-native/patch/stubs.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "agent-native/gate.h"
#include "agent-native/modules.h"
#include "agent-native/patch/near_memory.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/state.h"

RT_EXPORT struct rt_stub_list rt_agent_stubs;

#define EACH_PLACE(place)                                            \
	for (struct rt_stub_place * (place) = rt_agent_stubs.places; \
	     (place) < rt_agent_stubs.places + rt_agent_stubs.count; (place)++)

/* An entry that is held is neither unmapped nor filled again. The next load sees to it. */
static _Atomic uint32_t holders[RT_MOST_STUB_AREAS];

static bool is_held(const struct rt_stub_place *place)
{
	return holders[place - rt_agent_stubs.places];
}

/* Sequentially consistent, like the count: either a holder sees this, or we see the holder. */
static void set_in_use(struct rt_stub_place *place, bool is_in_use)
{
	__atomic_store_n(&place->is_in_use, is_in_use, __ATOMIC_SEQ_CST);
}

bool rt_stubs_hold(size_t number, struct rt_stub_place *copy)
{
	const struct rt_stub_place *place = &rt_agent_stubs.places[number];
	holders[number]++;
	const bool was_in_use = __atomic_load_n(&place->is_in_use, __ATOMIC_SEQ_CST);
	*copy = *place;
	/* Only x86-64 has stubs, and it keeps loads in order. */
	atomic_signal_fence(memory_order_acquire);
	if (was_in_use && __atomic_load_n(&place->is_in_use, __ATOMIC_RELAXED))
		return true;
	rt_stubs_release(number);
	return false;
}

void rt_stubs_release(size_t number)
{
	holders[number]--;
}

static void discard(struct rt_stub_place *place)
{
	rt_modules_unloaded(place->module_start, place->module_end);
	set_in_use(place, false);
	place->module_start = place->module_end = 0;
	if (is_held(place))
		return;
	RT_SYSCALL(SYS_munmap, place->area, place->size);
	*place = (struct rt_stub_place){0};
}

static bool has_lost_its_module(const struct rt_stub_place *place,
				const struct rt_patch_offer *arrived)
{
	if (place->module_start < arrived->module_end && arrived->module_start < place->module_end)
		return place->module_start != arrived->module_start ||
		       place->module_end != arrived->module_end;
	struct dl_find_object object;
	return _dl_find_object((void *)place->module_start, &object) != 0;
}

struct rt_stub_place *rt_stubs_place(const struct rt_patch_offer *offer)
{
	struct rt_stub_place *vacant = rt_agent_stubs.places + rt_agent_stubs.count;
	EACH_PLACE(place)
	{
		if (place->area && has_lost_its_module(place, offer))
			discard(place);
		if (place->module_start == offer->module_start && place->size == offer->size)
			return place;
		/* Planned in another way. A thread may yet be in the old area, so that stays. */
		if (place->module_start == offer->module_start) {
			set_in_use(place, false);
			*place = (struct rt_stub_place){0};
		}
		vacant = place->area || is_held(place) ? vacant : place;
	}
	bool is_at_limit = vacant == rt_agent_stubs.places + RT_MOST_STUB_AREAS;
	errno = is_at_limit ? ENOSPC : ENOMEM;
	uintptr_t area = is_at_limit ? 0 : rt_map_near(offer);
	if (!area)
		return NULL;
	*vacant = (struct rt_stub_place){.module_start = offer->module_start,
					 .module_end = offer->module_end,
					 .area = area,
					 .size = offer->size};
	rt_agent_stubs.count += vacant == rt_agent_stubs.places + rt_agent_stubs.count;
	return vacant;
}

static const struct rt_stub_table *table_of(const struct rt_stub_place *place)
{
	return (const void *)(place->area + ((const struct rt_stub_area *)place->area)->table);
}

void rt_stubs_publish(struct rt_stub_place *place, bool is_inherited)
{
	const struct rt_stub_table *table = table_of(place);
	set_in_use(place, true);
	atomic_store_explicit(&rt_agent.ring.header->has_hooks, 1, memory_order_relaxed);
	if (!is_inherited)
		rt_module_admit(place->module_start);
	uint16_t module = rt_module_number(place->module_start);
	/* A library that comes back keeps its number, and the collector knows it. */
	if (place->listing_ring_id == rt_agent.ring_id &&
	    ((const struct rt_stub_table *)place->listing)->module == module)
		return;
	struct rt_ring_text text =
		rt_process_reserve_text(rt_stub_listing_size(table->function_count) + sizeof(long));
	if (!text.size)
		return;
	uint32_t padding = -text.offset % sizeof(long);
	text = (struct rt_ring_text){text.offset + padding, text.size - sizeof(long)};
	struct rt_stub_table *listing = memcpy(rt_agent.ring.text + text.offset, table, text.size);
	listing->module = module;
	listing->is_inherited = is_inherited;
	place->listing = (uintptr_t)listing;
	place->listing_ring_id = rt_agent.ring_id;
	rt_remark_text(RT_REMARK_PATCHED, text);
}

void rt_stubs_inherit(void)
{
	EACH_PLACE(place)
	{
		if (place->is_in_use)
			rt_stubs_publish(place, true);
	}
}

uintptr_t rt_stubs_origin(uintptr_t address)
{
	EACH_PLACE(place)
	{
		if (address - place->area >= place->size)
			continue;
		const struct rt_stub_table *table = table_of(place);
		uint32_t low = 0;
		for (uint32_t high = table->function_count; low + 1 < high;) {
			uint32_t middle = low + ((high - low) / 2);
			*(table->functions[middle].stub < address - place->area ? &low : &high) =
				middle;
		}
		return place->module_start + table->functions[low].entry + 1;
	}
	return address;
}
