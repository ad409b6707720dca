#pragma once

/* No instruction is cheaper. A handler that cuts into an exclusive pair makes it try again. */
static inline uint64_t rt_fetch_add_local(_Atomic uint64_t *value, uint64_t step)
{
	return atomic_fetch_add_explicit(value, step, memory_order_relaxed);
}

#define RT_AUDIT_ARCH AUDIT_ARCH_AARCH64

/* Here clang's __builtin_dwarf_cfa gives the frame pointer, which is at the frame's low end. */
#ifdef __clang__
#define RT_CALLERS_STACK ((uintptr_t)__builtin_sponentry())
#else
#define RT_CALLERS_STACK ((uintptr_t)__builtin_dwarf_cfa())
#endif

static inline long rt_system_call(long number, const long arguments[static 6])
{
	/* Read first: a sanitizer makes a call for each read, which would spoil the registers. */
	long a = arguments[0], b = arguments[1], c = arguments[2];
	long d = arguments[3], e = arguments[4], f = arguments[5];
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;
	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/*
 * glibc stores it exclusive-ored with a guard that is private to the loader. A buffer that is
 * filled at a known stack pointer gives the guard away.
 */
static inline uintptr_t rt_jump_target(const struct __jmp_buf_tag *buffer)
{
	enum {
		STACK_WORD = 13
	};
	jmp_buf here;
	(void)_setjmp(here);
	uintptr_t stack;
	__asm__ volatile("mov %0, sp" : "=r"(stack));
	return buffer->__jmpbuf[STACK_WORD] ^ here->__jmpbuf[STACK_WORD] ^ stack;
}

static inline uintptr_t rt_context_stack(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

static inline uint64_t *rt_context_spare(const ucontext_t *context)
{
	return (uint64_t *)&context->uc_mcontext.fault_address;
}

static inline void rt_prefetch_to_write(const void *address)
{
	__builtin_prefetch(address, 1);
}
