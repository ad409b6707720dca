/* Taking and sealing blocks, and what a writer does when the ring is full. Use within a section. */
#pragma once

#include "agent-native/state.h"

static inline bool rt_collector_is_gone(void)
{
	struct rt_ring_header *header = rt_agent.ring.header;
	return atomic_load_explicit(&header->stop, memory_order_relaxed) ||
	       atomic_load_explicit(&header->collector, memory_order_relaxed) & RT_COLLECTOR_GONE;
}

/* One more than the heartbeat, as 0 stands for none. A process may have failed to make its ring. */
static inline uint32_t rt_heartbeat_mark(void)
{
	return (rt_agent.ring.header ? rt_agent.ring.header->heartbeat : 0) + 1;
}

/* Whether it has shown no life since a thread gave up waiting for it. */
static inline bool rt_collector_is_stalled(void)
{
	return rt_agent.process->stalled_heartbeat == rt_heartbeat_mark();
}

static inline bool rt_ring_is_half_free(void)
{
	return atomic_load_explicit(&rt_agent.ring.header->backlog, memory_order_relaxed) <=
	       rt_ring_backlog_limit(&rt_agent.ring) / 2;
}

/* Sets the lowest clear bit of the first `count`, and gives its number; or -1. */
int rt_bitmap_take(_Atomic uint64_t *bitmap, uint32_t count);

/* Waits as long as the settings allow. False if the ring is still full. */
bool rt_ring_wait_for_room(void);

/* Gives a new thread its block. False if there is none. */
bool rt_block_take_first(struct rt_thread *thread);

/* Moves on to a new block unless `records` fit. False, and the thread is dropping, if it cannot. */
bool rt_block_make_room(struct rt_thread *thread, int records);

/* Counts a block into the backlog. Call it before the collector can see the block as sealed. */
void rt_block_count_sealed(void);

/* Wakes the collector if the backlog is worth it. */
void rt_block_wake_collector(void);
