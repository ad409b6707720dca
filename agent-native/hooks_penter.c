/*
 * The rest of arch/x86_64_penter.S, which has saved only the registers of the arguments. This file
 * is built without vector registers and without a red zone.
 */
#include "agent-native/writer.h"

_Static_assert(offsetof(struct rt_agent, fast_index) == 0 &&
		       offsetof(struct rt_agent, index_mask) == 8 &&
		       offsetof(struct rt_ring_entry, site_and_mode) == 8 && RT_MODE_TIMED == 0 &&
		       RT_MODE_UNTIMED == 3,
	       "as the assembly has them");

/* Only its address matters: see link/ringtrace-hooks.h. */
RT_EXPORT const char __ringtrace_switch;

/* Each saves the few registers that it uses. */
#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

/* `site_bits` is 0 if the site was not found in its first place. */
KEEPS_REGISTERS void rt_record_penter(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer);
KEEPS_REGISTERS void rt_record_pexit(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer);

static void enter_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PENTER, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static void leave_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PEXIT, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static inline __attribute__((always_inline)) bool try_record(enum rt_site_kind kind,
							     uint32_t site_bits, uintptr_t stack)
{
	if (RT_LIKELY((uint8_t)site_bits == RT_MODE_UNTIMED))
		return rt_try_record(kind, RT_MODE_UNTIMED, site_bits, stack);
	return site_bits && rt_try_record(kind, RT_MODE_TIMED, site_bits, stack);
}

KEEPS_REGISTERS void rt_record_penter(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer)
{
	if (RT_UNLIKELY(!try_record(RT_SITE_PENTER, site_bits, stack)) && rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(enter_slowly, frame_pointer, stack);
}

KEEPS_REGISTERS void rt_record_pexit(uint32_t site_bits, uintptr_t stack, uintptr_t frame_pointer)
{
	if (RT_UNLIKELY(!try_record(RT_SITE_PEXIT, site_bits, stack)) && rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(leave_slowly, frame_pointer, stack);
}
