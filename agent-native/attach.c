#include "agent-native/attach.h"

#include <errno.h>
#include <link.h>

#include "agent-native/blocks.h"
#include "agent-native/lifecycle.h"
#include "agent-native/modules.h"
#include "agent-native/patch/stubs.h"
#include "agent-native/process.h"
#include "agent-native/rebinding.h"
#include "agent-native/ring_memory.h"
#include "agent-native/section.h"
#include "agent-native/settings.h"
#include "agent-native/threads.h"
#include "agent-native/work_stacks.h"
#include "proto/clock.h"

/* A collector that has not taken up its ring by then was killed first. */
enum {
	MOST_UNATTENDED_NS = 1000000000
};

static uint64_t attached_at_ns;

bool rt_agent_is_recording(void)
{
	return rt_phase() == RT_RECORDING && !rt_collector_is_gone() &&
	       (rt_agent.ring.header->collector ||
		rt_clock_ns(CLOCK_MONOTONIC) - attached_at_ns < MOST_UNATTENDED_NS);
}

static bool begin_change(struct rt_section *section)
{
	if (rt_local.activity != RT_IN_PROGRAM ||
	    atomic_exchange(&rt_agent.process->is_changing, true))
		return false;
	if (rt_agent.process->forks_under_way) {
		rt_agent.process->is_changing = false;
		return false;
	}
	rt_section_enter(section);
	return true;
}

static void end_change(const struct rt_section *section)
{
	rt_section_leave(section);
	rt_agent.process->is_changing = false;
}

/* True once no other thread can touch the ring, but to finish the record that it has reserved. */
static bool come_to_rest(void)
{
	rt_process_stop();
	/* Sequentially consistent: a section that is not counted here will see that we stopped. */
	if (rt_agent.process->sections > 1)
		return false;
	rt_threads_withdraw();
	return true;
}

static int announce(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	rt_process_lock();
	rt_module_loaded(rt_address_within(module));
	rt_process_unlock();
	return 0;
}

static int undo(void)
{
	rt_rebind_all(false);
	/* Or a child of fork would start. */
	rt_settings.address_length = 0;
	rt_work_stacks_trim();
	return rt_agent.ring.header ? rt_ring_let_go() : 0;
}

static int attach(const char *socket_name, const char *settings)
{
	if (rt_agent.is_confined)
		return EPERM;
	if (rt_agent_is_recording())
		return EBUSY;
	if (!come_to_rest())
		return EAGAIN;
	if (!rt_settings_parse(socket_name, settings))
		return ENAMETOOLONG;
	rt_settings.is_attached = true;
	attached_at_ns = rt_clock_ns(CLOCK_MONOTONIC);
	rt_watch_forks();
	/* While the hooks are inert, so that they all begin together. */
	rt_rebind_all(true);

	rt_process_lock();
	rt_modules_forget();
	errno = 0;
	int error = rt_process_start_again() ? 0 : errno && errno != EAGAIN ? errno : ECONNREFUSED;
	rt_process_unlock();
	if (error)
		undo();
	else
		dl_iterate_phdr(announce, NULL);
	return error;
}

int rt_agent_attach(const char *socket_name, const char *settings)
{
	struct rt_section section;
	if (!begin_change(&section))
		return EAGAIN;
	int error = attach(socket_name, settings);
	end_change(&section);
	return error;
}

int rt_agent_detach(uint64_t ticket)
{
	struct rt_section section;
	if (!begin_change(&section))
		return EAGAIN;
	int error = 0;
	if (rt_settings.is_attached && !rt_agent.is_confined &&
	    (ticket == rt_settings.ticket || !rt_agent_is_recording()))
		error = come_to_rest() ? undo() : EAGAIN;
	end_change(&section);
	return error;
}

static int place_stubs(const struct rt_patch_offer *offer, bool are_filled_in)
{
	struct rt_section section;
	if (!begin_change(&section))
		return EAGAIN;
	rt_process_lock();
	errno = ECONNRESET;
	struct rt_stub_place *place = rt_phase() == RT_RECORDING ? rt_stubs_place(offer) : NULL;
	int error = place ? 0 : errno;
	if (place && are_filled_in)
		rt_stubs_publish(place, false);
	rt_process_unlock();
	end_change(&section);
	return error;
}

int rt_agent_map_stubs(uint64_t module_start, uint64_t module_end, uint64_t size)
{
	return place_stubs(&(struct rt_patch_offer){module_start, module_end, size}, false);
}

int rt_agent_use_stubs(uint64_t module_start, uint64_t module_end, uint64_t size)
{
	return place_stubs(&(struct rt_patch_offer){module_start, module_end, size}, true);
}
