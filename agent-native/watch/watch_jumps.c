/* Notes the jumps between frames and stacks that no hook sees, and lets them go ahead. */
#undef _FORTIFY_SOURCE

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "agent-native/watch/displaced.h"
#include "agent-native/writer.h"

RT_EXPORT __attribute__((noreturn)) void __longjmp_chk(jmp_buf buffer, int value);

#define WATCH_LONGJMP(name)                                                        \
	RT_EXPORT void name(jmp_buf buffer, int value)                             \
	{                                                                          \
		rt_record_note(RT_NOTE_JUMP, rt_position(rt_jump_target(buffer))); \
		RT_NEXT(name)(buffer, value);                                      \
		__builtin_unreachable();                                           \
	}

WATCH_LONGJMP(longjmp)
WATCH_LONGJMP(_longjmp)
WATCH_LONGJMP(siglongjmp)
WATCH_LONGJMP(__longjmp_chk)

/*
 * A suspended context carries its serial number in a spare word, beside its position. One that
 * getcontext or makecontext has filled since no longer agrees with that position.
 */
static void note_switch_to(const ucontext_t *context)
{
	uint32_t position = rt_position(rt_context_stack(context));
	uint64_t mark = *rt_context_spare(context);
	if ((uint32_t)mark == position)
		rt_record_note(RT_NOTE_RESUME, mark >> 32);
	else
		rt_record_note(RT_NOTE_JUMP, position);
}

RT_EXPORT int setcontext(const ucontext_t *context)
{
	note_switch_to(context);
	return RT_NEXT(setcontext)(context);
}

RT_DETOUR(swapcontext)
{
	ucontext_t *from = (ucontext_t *)arguments[0];
	const ucontext_t *to = (const ucontext_t *)arguments[1];
	uint32_t serial = (uint32_t)atomic_fetch_add(&rt_agent.last_serial, 1) + 1;
	if (from != to && rt_record_note(RT_NOTE_SUSPEND, serial)) {
		*rt_context_spare(from) = (uint64_t)serial << 32 | rt_position(stack);
		note_switch_to(to);
	}
	return (void *)RT_NEXT(swapcontext);
}

RT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	int result = RT_NEXT(sigaltstack)(stack, old);
	if (result == 0 && stack)
		rt_record_note(RT_NOTE_ALTSTACK,
			       rt_stack_payload((uintptr_t)stack->ss_sp,
						stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size));
	return result;
}
