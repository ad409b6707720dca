/*
 * What _penter and _pexit jump to (see link/ringtrace-hooks.h). They are called where the compiler
 * has arguments or results in registers, so they keep them all. This file is built without vector
 * registers and without a red zone.
 */
#include "agent-native/writer.h"

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

RT_EXPORT KEEPS_REGISTERS void __ringtrace_penter(void);
RT_EXPORT KEEPS_REGISTERS void __ringtrace_pexit(void);

/* A weak reference takes nothing out of an archive, so a static link asks for this. */
const char rt_penter_anchor;

static void enter_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PENTER, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static void leave_slowly(uintptr_t frame_pointer, uintptr_t stack)
{
	rt_record_hook(RT_SITE_PEXIT, 0, ((const uintptr_t *)stack)[-1], stack, frame_pointer);
}

static inline __attribute__((always_inline)) void
record(enum rt_site_kind kind, const uintptr_t *stack, void (*slowly)(uintptr_t, uintptr_t))
{
	if (RT_UNLIKELY(!rt_try_record_hook(kind, 0, stack[-1], (uintptr_t)stack)) &&
	    rt_phase() != RT_STOPPED)
		rt_call_keeping_registers(slowly, RT_CALLERS_FRAME, (uintptr_t)stack);
}

void __ringtrace_penter(void)
{
	record(RT_SITE_PENTER, __builtin_dwarf_cfa(), enter_slowly);
}

void __ringtrace_pexit(void)
{
	record(RT_SITE_PEXIT, __builtin_dwarf_cfa(), leave_slowly);
}
