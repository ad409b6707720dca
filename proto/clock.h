/* The two clocks that a ring's ticks can come from. Both ends must read them alike. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t rt_cycles(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t cycles;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
	return cycles;
#endif
}

/* 0 for the clock of a process that has gone. */
static inline uint64_t rt_clock_ns(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline uint64_t rt_ticks(bool cycle_counter)
{
	return cycle_counter ? rt_cycles() : rt_clock_ns(CLOCK_MONOTONIC);
}
