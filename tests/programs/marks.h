/* Attributes that make a program's tree the same under every compiler and optimization level. */
#pragma once

#define CALLED static __attribute__((noinline))
#define UNHOOKED __attribute__((no_instrument_function))

/* A body that no compiler may drop. */
#define WORK() __asm__ volatile("" ::: "memory")

#define LEAF(name)             \
	CALLED void name(void) \
	{                      \
		WORK();        \
	}
