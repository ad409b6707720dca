/*
 * The rest of arch/x86_64_penter.S, which has saved only the registers of the arguments. This file
 * is built without vector registers and without a red zone.
 */
#include "agent-native/writer.h"

_Static_assert(offsetof(struct rt_agent, fast_index) == 0 &&
		       offsetof(struct rt_agent, place_mask) == 8 &&
		       offsetof(struct rt_agent, blocks) == 16 &&
		       offsetof(struct rt_local, active) == 0 &&
		       offsetof(struct rt_thread, cursor) == 0 &&
		       offsetof(struct rt_ring_entry, site_and_mode) == 8 && RT_MODE_TIMED == 0 &&
		       RT_MODE_OFF == 1 && RT_MODE_UNTIMED == 3 && RT_SITE_CYG_ENTER == 1 &&
		       RT_SITE_CYG_LEAVE == 2 && RT_CURSOR_STEP == 0xffffff0000000010 &&
		       RT_RECORD_ENTER << RT_KIND_SHIFT == 4,
	       "as the assembly has them");

/* Only its address matters: see link/ringtrace-hooks.h. */
RT_EXPORT const char __ringtrace_switch;

/* Each saves the few registers that it uses. */
#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

KEEPS_REGISTERS void rt_record_penter(uintptr_t frame_pointer, uintptr_t stack);
KEEPS_REGISTERS void rt_record_pexit(uintptr_t frame_pointer, uintptr_t stack);
KEEPS_REGISTERS void rt_note_penter_late(uintptr_t offset);

static void enter_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PENTER, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static void leave_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PEXIT, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

KEEPS_REGISTERS void rt_record_penter(uintptr_t frame_pointer, uintptr_t stack)
{
	if (rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(enter_slowly, frame_pointer, stack);
}

KEEPS_REGISTERS void rt_record_pexit(uintptr_t frame_pointer, uintptr_t stack)
{
	if (rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(leave_slowly, frame_pointer, stack);
}

KEEPS_REGISTERS void rt_note_penter_late(uintptr_t offset)
{
	rt_call_keeping_registers(rt_note_late, offset, 0);
}
