#include "agent-native/managed/managed_values.h"

#include <sys/param.h>

#include "agent-native/managed/managed_sites.h"
#include "agent-native/process.h"
#include "agent-native/values.h"

void rt_managed_want_values(uint32_t method, const void *entries, uint32_t size)
{
	struct rt_section section;
	if (!rt_begin_defining(&section))
		return;
	uint32_t site = rt_enter_site(method);
	bool is_defined =
		rt_settings.takes_values && site != RT_SITE_OVER_LIMIT && site < RT_MAX_SITES;
	struct rt_ring_text text = {0};
	if (is_defined)
		text = rt_process_reserve_text(sizeof(size) + size);
	if (text.size) {
		memcpy(mempcpy(rt_agent.ring.text + text.offset, &size, sizeof(size)), entries,
		       size);
		_Atomic uint32_t *words = rt_plan_desk(&rt_agent.ring)->words;
		words[site] = words[site + 1] = text.offset;
	}
	rt_end_defining(&section);
}

/* RT_SITE_OVER_LIMIT unless values are wanted. A generic method's code serves all instantiations.
 */
static inline uint32_t valued_site(uint64_t method)
{
	uint32_t site = method & RT_OF_RESULT ? rt_leave_site((uint32_t)method)
					      : rt_enter_site((uint32_t)method);
	return rt_mode_of_probe(site) != RT_MODE_OFF && rt_settings.takes_values &&
			       rt_plan_word(site)
		       ? site
		       : RT_SITE_OVER_LIMIT;
}

uintptr_t rt_managed_lanes(uint64_t two, uint64_t third, uint64_t method)
{
	struct rt_thread *thread = rt_local.active;
	if (RT_UNLIKELY(!thread ||
			!atomic_load_explicit(&rt_agent.fast_index, memory_order_relaxed)))
		return rt_phase() == RT_RECORDING;
	uint32_t site = valued_site(method);
	return site && !rt_append(thread, two,
				  rt_value_word(method & RT_BEGINS_RUN, site, (uint32_t)third));
}

void rt_managed_lanes_slowly(uint64_t two, uint64_t third, uint64_t method)
{
	uint32_t site = rt_phase() == RT_RECORDING ? valued_site(method) : RT_SITE_OVER_LIMIT;
	if (site)
		rt_put_lanes(two, rt_value_word(method & RT_BEGINS_RUN, site, (uint32_t)third));
}

void rt_managed_text(const uint16_t *units, uint32_t length, uint64_t method)
{
	uint32_t site = rt_phase() == RT_RECORDING ? valued_site(method) : RT_SITE_OVER_LIMIT;
	enum rt_text_state state = length > RT_MAX_TEXT_UNITS ? RT_TEXT_CUT : RT_TEXT_WHOLE;
	if (site)
		rt_put_text(site,
			    rt_text_head(units ? state : RT_TEXT_NULL,
					 MIN(length, RT_MAX_TEXT_UNITS) * sizeof(*units)),
			    units);
}
