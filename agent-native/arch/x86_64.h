#pragma once

/* Without `lock`, which C cannot leave out, and which would drain the store buffer each time. */
static inline uint64_t rt_fetch_add_local(_Atomic uint64_t *value, uint64_t step)
{
	__asm__ volatile("xaddq %0, %1" : "+r"(step), "+m"(*(uint64_t *)value));
	return step;
}

/* glibc stores it exclusive-ored with the thread's pointer guard, and rotated left by 17. */
static inline uintptr_t rt_jump_target(const struct __jmp_buf_tag *buffer)
{
	uintptr_t guard;
	__asm__("movq %%fs:0x30, %0" : "=r"(guard));
	uintptr_t mangled = buffer->__jmpbuf[6];
	return (mangled >> 17 | mangled << 47) ^ guard;
}

static inline uintptr_t rt_context_stack(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

static inline uint64_t *rt_context_spare(const ucontext_t *context)
{
	return (uint64_t *)&context->uc_mcontext.gregs[REG_CR2];
}
