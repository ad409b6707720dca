#pragma once

/* Without `lock`, which C cannot leave out, and which would drain the store buffer each time. */
static inline uint64_t rt_fetch_add_local(_Atomic uint64_t *value, uint64_t step)
{
	__asm__ volatile("xaddq %0, %1" : "+r"(step), "+m"(*(uint64_t *)value));
	return step;
}

/* For the baseline processor, the compiler would fetch the line only to be read. */
static inline void rt_prefetch_to_write(const void *address)
{
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
}

#define RT_AUDIT_ARCH AUDIT_ARCH_X86_64

#define RT_CALLERS_STACK ((uintptr_t)__builtin_dwarf_cfa())

static inline long rt_system_call(long number, const long arguments[static 6])
{
	/* Read first: a sanitizer makes a call for each read, which would spoil the registers. */
	long a = arguments[0], b = arguments[1], c = arguments[2];
	long d = arguments[3], e = arguments[4], f = arguments[5];
	register long fourth __asm__("r10") = d;
	register long fifth __asm__("r8") = e;
	register long sixth __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
			 : "rcx", "r11", "memory");
	return number;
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
