/* Asking the collector where a site's values are: see proto/values.h. */
#pragma once

#include "agent-native/state.h"
#include "proto/values.h"

/* Under the lock, for a native site that goes into the index: whether it may have values. */
bool rt_plan_is_possible(uint32_t site);

/* Under the lock, once such a site is in the index. */
void rt_plan_ask(uint32_t site);

/* Within a section. Waits for the answer, as long as the settings allow. */
void rt_plan_await(uint32_t site);

static inline uint32_t rt_plan_word(uint32_t site)
{
	/* Acquire: the plan was stored before its word. */
	return atomic_load_explicit(&rt_plan_desk(&rt_agent.ring)->words[site],
				    memory_order_acquire);
}

/* NULL if the native site has none, or none yet. */
static inline const struct rt_value_plan *rt_plan_of(uint32_t site)
{
	uint32_t word = rt_plan_word(site);
	return word > RT_PLAN_ASKED ? (const struct rt_value_plan *)(rt_agent.ring.text + word)
				    : NULL;
}
