/*
 * What differs between processors. Each header here defines:
 *
 *   rt_fetch_add_local   a fetch-and-add that a signal cannot split; no other thread takes part
 *   RT_CALLERS_STACK     the stack pointer as it was before the call of this function
 *   rt_prefetch_to_write fetches a line that this core is about to change
 *   rt_system_call       gives a negative errno value on failure
 *   rt_jump_target       the stack pointer that a jmp_buf restores
 *   rt_context_stack     the stack pointer in a ucontext_t
 *   rt_context_spare     a word of a ucontext_t that getcontext and swapcontext leave alone
 */
#pragma once

#include <linux/audit.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <ucontext.h>

typedef void rt_work(void *context);

/*
 * Calls `work` on the stack that ends at `top`, or if that is NULL on this one. It aligns the
 * stack, and keeps the vector registers that a hook must not change.
 */
void rt_call_on_stack(void *context, rt_work *work, void *top);

#ifdef __x86_64__
#include "agent-native/arch/x86_64.h"
#elif defined __aarch64__
#include "agent-native/arch/aarch64.h"
#else
#error "ringtrace's agent does not support this processor"
#endif
