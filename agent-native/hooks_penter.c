/*
 * The rest of arch/x86_64_penter.S, which has saved the general registers and no others. This file
 * is built without vector registers and without a red zone.
 */
#include "agent-native/writer.h"

_Static_assert(offsetof(struct rt_agent, fast_index) == 0 &&
		       offsetof(struct rt_agent, index_mask) == 8 &&
		       offsetof(struct rt_ring_entry, site_and_mode) == 8 && RT_MODE_TIMED == 0,
	       "as the assembly has them");

/* Only its address matters: see link/ringtrace-hooks.h. */
RT_EXPORT const char __ringtrace_switch;

/* `site_bits` is 0 if the site was not found in its first place. */
void rt_record_penter(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer);
void rt_record_pexit(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer);

static void enter_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PENTER, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static void leave_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PEXIT, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

void rt_record_penter(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer)
{
	if (RT_UNLIKELY(!site_bits || !rt_try_record(RT_SITE_PENTER, site_bits, stack)) &&
	    rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(enter_slowly, frame_pointer, stack);
}

void rt_record_pexit(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer)
{
	if (RT_UNLIKELY(!site_bits || !rt_try_record(RT_SITE_PEXIT, site_bits, stack)) &&
	    rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(leave_slowly, frame_pointer, stack);
}
