#include "agent-native/calibration.h"

#include <sys/param.h>

#include "agent-native/cursor.h"
#include "agent-native/hooks_cyg.h"
#include "agent-native/process.h"
#include "agent-native/settings.h"

enum {
	BLOCKS_BETWEEN_CALIBRATIONS = 512,
	/* The first thread's notes may wait long for the collector, in a block that never fills. */
	BLOCKS_BEFORE_OWN = 4,
	RUNS = 4
};

/* Through pointers, as a program reaches them through its PLT. */
static void (*const volatile enter_hook)(void *, void *) = __cyg_profile_func_enter;
static void (*const volatile leave_hook)(void *, void *) = __cyg_profile_func_exit;

static __attribute__((noinline)) void empty_function(void)
{
	enter_hook((void *)empty_function, NULL);
	leave_hook((void *)empty_function, NULL);
}

static uint64_t time_one_run(struct rt_thread *scratch)
{
	uint32_t offset = (uint32_t)((char *)rt_agent.ring.scratch - rt_agent.ring.blocks);
	atomic_store_explicit(&scratch->cursor, rt_cursor(offset, 0, RT_CALIBRATION_EVENTS),
			      memory_order_relaxed);
	uint64_t start = rt_now();
	for (int i = 0; i < RT_CALIBRATION_EVENTS / 2; i++)
		empty_function();
	return rt_now() - start;
}

static uint64_t time_best_run(struct rt_thread *scratch)
{
	uint64_t least = UINT64_MAX;
	for (int run = 0; run < RUNS; run++) {
		uint64_t ticks = time_one_run(scratch);
		least = MIN(least, ticks);
	}
	return least;
}

/* Of empty_function()'s two sites, which the last run has recorded. */
static void set_mode(enum rt_site_mode mode)
{
	const struct rt_ring *ring = &rt_agent.ring;
	for (int i = 0; i < 2; i++) {
		uint32_t site = (uint32_t)ring->scratch[i].word >> RT_SITE_SHIFT;
		if (site != RT_SITE_OVER_LIMIT && site < ring->geometry.sites)
			ring->index[ring->sites[site].entry & rt_agent.index_mask].site_and_mode =
				site << RT_SITE_SHIFT | mode;
	}
}

void rt_calibrate_if_due(struct rt_thread *thread)
{
	uint32_t due = thread->has_calibrated ? BLOCKS_BETWEEN_CALIBRATIONS : BLOCKS_BEFORE_OWN;
	if (thread->blocks_taken < due && rt_agent.process->calibrated)
		return;
	thread->blocks_taken = 0;
	thread->has_calibrated = true;
	rt_agent.process->calibrated = true;

	struct rt_thread scratch = {0};
	rt_process_lock();
	rt_local.activity = RT_CALIBRATING;
	rt_local.active = &scratch;
	uint64_t timed = time_best_run(&scratch);
	set_mode(RT_MODE_UNTIMED);
	uint64_t untimed = time_best_run(&scratch);
	set_mode(RT_MODE_TIMED);
	/* The closing clock read is one more interval, about as long as a timed event. */
	uint64_t closing = timed / (RT_CALIBRATION_EVENTS + 1);
	rt_local.active = NULL;
	rt_local.activity = RT_IN_AGENT;
	rt_process_unlock();
	rt_append(thread, 0, rt_note_word(RT_NOTE_PROBE_COST, timed - closing));
	rt_append(thread, 0, rt_note_word(RT_NOTE_UNTIMED_COST, untimed - MIN(untimed, closing)));
}
