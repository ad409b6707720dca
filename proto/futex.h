/* Waiting on a word of the ring, from either side of it. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "proto/ring.h"

/* An agent has its own way to the kernel. */
#ifndef RT_SYSCALL
#define RT_SYSCALL syscall
#endif

/* Sleeps while `*word` is `seen` and the time lasts. False if the time ran out. */
static inline bool rt_futex_wait(_Atomic uint32_t *word, uint32_t seen, long nanoseconds)
{
	struct timespec timeout = {nanoseconds / 1000000000, nanoseconds % 1000000000};
	return RT_SYSCALL(SYS_futex, word, FUTEX_WAIT, seen, &timeout, NULL, 0) == 0 ||
	       errno == EAGAIN || errno == EINTR;
}

static inline void rt_futex_wake(_Atomic uint32_t *word)
{
	RT_SYSCALL(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Sequentially consistent, like the collector's going to sleep: one of the two sees the other. */
static inline void rt_ring_doorbell(struct rt_ring_header *header)
{
	if (atomic_load(&header->doorbell) == RT_COLLECTOR_ASLEEP &&
	    atomic_exchange(&header->doorbell, RT_COLLECTOR_AWAKE) == RT_COLLECTOR_ASLEEP)
		rt_futex_wake(&header->doorbell);
}
