/* Attributes that make a program's tree the same under every compiler and optimization level. */
#pragma once

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define CALLED static KEPT
#define INLINED static inline __attribute__((always_inline))
#define UNHOOKED __attribute__((no_instrument_function))

/* A body that no compiler may drop. */
#define WORK() __asm__ volatile("" ::: "memory")

#define LEAF(name)             \
	CALLED void name(void) \
	{                      \
		WORK();        \
	}
