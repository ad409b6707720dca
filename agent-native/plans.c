#include "agent-native/plans.h"

#include "agent-native/blocks.h"
#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "proto/futex.h"

enum {
	CHECK_NS = 100000000,
	/* A service's calls go on with unknown values after this many. */
	MOST_SERVICE_CHECKS = 5,
	MOST_SILENT_CHECKS = 50,
};

static bool is_among(const struct rt_chosen_code *code, uint64_t address)
{
	for (uint64_t low = 0, high = code->count; low < high;) {
		uint64_t middle = low + ((high - low) / 2);
		if (address < code->ranges[middle].start)
			high = middle;
		else if (address >= code->ranges[middle].end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

bool rt_plan_is_possible(uint32_t site)
{
	const struct rt_ring *ring = &rt_agent.ring;
	if (!rt_settings.takes_values || rt_local.activity == RT_CALIBRATING)
		return false;
	/* Its library has come back. */
	if (site <= rt_plan_desk(ring)->asked)
		return rt_plan_word(site) != RT_PLAN_NONE;
	uint64_t address;
	uint16_t module = rt_code_of_site(&ring->sites[site], &address);
	uint32_t word = atomic_load_explicit(rt_module_word(ring, module), memory_order_acquire);
	return module && (!word || is_among((const struct rt_chosen_code *)(ring->text + word),
					    address - ring->modules[module].bias));
}

void rt_plan_ask(uint32_t site)
{
	struct rt_plan_desk *desk = rt_plan_desk(&rt_agent.ring);
	if (site <= desk->asked)
		return;
	desk->words[site] = RT_PLAN_ASKED;
	desk->asked = site;
	rt_agent.ring.header->has_new_sites = 1;
	rt_ring_doorbell(rt_agent.ring.header);
}

void rt_plan_await(uint32_t site)
{
	struct rt_plan_desk *desk = rt_plan_desk(&rt_agent.ring);
	const _Atomic uint32_t *heartbeat = &rt_agent.ring.header->heartbeat;
	uint32_t beat = *heartbeat;
	for (int checks = 0; !rt_collector_is_gone();) {
		uint32_t answered = desk->answered;
		if (rt_plan_word(site) != RT_PLAN_ASKED || desk->given_up == answered + 1)
			return;
		checks += !rt_futex_wait(&desk->answered, answered, CHECK_NS);
		if (rt_settings.waits && *heartbeat != beat) {
			beat = *heartbeat;
			checks = 0;
		}
		if (checks == (rt_settings.waits ? MOST_SILENT_CHECKS : MOST_SERVICE_CHECKS))
			desk->given_up = answered + 1;
	}
}
