/* What the files that serve the CLR agent share. */
#pragma once

#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/state.h"

/* False if the process is not being recorded. Else call rt_end_defining(). */
static inline bool rt_begin_defining(struct rt_section *section)
{
	if (rt_phase() > RT_RECORDING)
		return false;
	rt_section_enter(section);
	if (!rt_process_start()) {
		rt_section_leave(section);
		return false;
	}
	rt_process_lock();
	return true;
}

static inline void rt_end_defining(const struct rt_section *section)
{
	rt_process_unlock();
	rt_section_leave(section);
}

/* RT_MAX_SITES or more for a method of an earlier recording. */
static inline uint32_t rt_enter_site(uint32_t method)
{
	return method - atomic_load_explicit(&rt_agent.first_method, memory_order_relaxed);
}

static inline uint32_t rt_leave_site(uint32_t method)
{
	uint32_t site = rt_enter_site(method);
	return site + (site != RT_SITE_OVER_LIMIT);
}

static inline enum rt_site_mode rt_mode_of_probe(uint32_t site)
{
	return site < RT_MAX_SITES
		       ? atomic_load_explicit(&rt_agent.ring.sites[site].mode, memory_order_relaxed)
		       : RT_MODE_OFF;
}
