#include "agent-native/managed/managed_async.h"

#include "agent-native/managed/managed_sites.h"
#include "agent-native/writer.h"

uint32_t rt_managed_define_awaits(uint32_t module, uint32_t token,
				  const struct rt_managed_await *awaits, uint32_t count)
{
	struct rt_section section;
	if (!count || !rt_begin_defining(&section))
		return RT_SITE_OVER_LIMIT;
	uint32_t first = rt_sites_take(count);
	for (uint32_t i = 0; first != RT_SITE_OVER_LIMIT && i < count; i++)
		rt_agent.ring.sites[first + i] = (struct rt_ring_site){
			.kind = RT_SITE_CLR_PLACE,
			.function = (uint64_t)awaits[i].il_offset << 32 | token,
			.function_module = (uint16_t)module,
			.names = rt_process_add_text(awaits[i].callee ?: "", NULL),
		};
	rt_end_defining(&section);
	return first;
}

void rt_managed_set_async_role(uint32_t method, uint32_t role, uint32_t machine)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return;
	uint32_t site = rt_enter_site(method);
	if (site != RT_SITE_OVER_LIMIT && site < RT_MAX_SITES) {
		rt_agent.ring.sites[site].async_role = role;
		rt_agent.ring.sites[site].function |= (uint64_t)machine << RT_ASYNC_MACHINE_SHIFT;
	}
	rt_end_defining(&section);
}

static inline enum rt_record_kind kind_of(uint64_t subject)
{
	return (uint8_t)(subject >> 32);
}

/* 0 if the method is not recorded. */
static inline uint64_t payload_of(uint64_t subject, uint32_t identity)
{
	uint32_t site = rt_enter_site((uint32_t)subject);
	return site != RT_SITE_OVER_LIMIT && rt_mode_of_probe(site) != RT_MODE_OFF
		       ? rt_async_payload(site, identity, (uint32_t)(subject >> 40))
		       : 0;
}

uintptr_t rt_managed_async_note(uint64_t subject, uint32_t identity)
{
	struct rt_thread *thread = rt_local.active;
	if (RT_UNLIKELY(!thread ||
			!atomic_load_explicit(&rt_agent.fast_index, memory_order_relaxed)))
		return rt_phase() == RT_RECORDING;
	uint64_t payload = payload_of(subject, identity);
	return payload && !rt_append(thread, rt_cycles(), rt_note_word(kind_of(subject), payload));
}

void rt_managed_async_note_slowly(uint64_t subject, uint32_t identity)
{
	uint64_t payload = rt_phase() == RT_RECORDING ? payload_of(subject, identity) : 0;
	if (payload)
		rt_record_note(kind_of(subject), payload);
}
