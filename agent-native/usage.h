/* What the process has used so far, for its row in the trace. */
#pragma once

#include <time.h>

#include "agent-native/gate.h"
#include "proto/ring.h"

/* 0 if the program has forbidden itself the clock. */
static inline uint64_t rt_ask_clock(clockid_t clock)
{
	struct timespec now = {0};
	RT_SYSCALL(SYS_clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct rt_usage rt_usage_now(void)
{
	return (struct rt_usage){rt_ask_clock(CLOCK_MONOTONIC),
				 rt_ask_clock(CLOCK_PROCESS_CPUTIME_ID)};
}
