#include "agent-native/calibration.h"

#include <sys/param.h>

#include "agent-native/cursor.h"
#include "agent-native/hooks_cyg.h"
#include "agent-native/process.h"
#include "agent-native/settings.h"
#include "proto/clock.h"

enum {
	BLOCKS_BETWEEN_CALIBRATIONS = 512,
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
	uint64_t start = rt_ticks(rt_settings.cycle_counter);
	for (int i = 0; i < RT_CALIBRATION_EVENTS / 2; i++)
		empty_function();
	uint64_t ticks = rt_ticks(rt_settings.cycle_counter) - start;
	/* The closing clock read is one more interval. */
	return ticks * RT_CALIBRATION_EVENTS / (RT_CALIBRATION_EVENTS + 1);
}

void rt_calibrate_if_due(struct rt_thread *thread)
{
	if (thread->blocks_taken < BLOCKS_BETWEEN_CALIBRATIONS && rt_agent.process->calibrated)
		return;
	thread->blocks_taken = 0;
	rt_agent.process->calibrated = true;

	struct rt_thread scratch = {0};
	uint64_t least = UINT64_MAX;
	rt_process_lock();
	rt_local.activity = RT_CALIBRATING;
	rt_local.active = &scratch;
	for (int run = 0; run < RUNS; run++) {
		uint64_t ticks = time_one_run(&scratch);
		least = MIN(least, ticks);
	}
	rt_local.active = NULL;
	rt_local.activity = RT_IN_AGENT;
	rt_process_unlock();
	rt_append(thread, 0, rt_note_word(RT_NOTE_PROBE_COST, least));
}
