/*
 * Appending a record, safely against a signal handler that appends its own in the middle.
 *
 * cursor:  63 .. 40                  39 .. 32   31 .. 0
 *          records left, signed      lap        byte offset in the ring's blocks
 *
 * One instruction reserves a record and learns whether it fits, where it is and its lap. A handler
 * may then fill the block and move on to others, and the interrupted write still goes to its place.
 */
#pragma once

#include "agent-native/arch/arch.h"
#include "agent-native/state.h"

enum {
	RT_CURSOR_LAP_SHIFT = 32,
	RT_CURSOR_ROOM_SHIFT = 40,
	/* The collector's core has had the ring's lines since we last did. */
	RT_PREFETCHED_RECORDS = 32,
};

#define RT_CURSOR_STEP (sizeof(struct rt_record) - ((uint64_t)1 << RT_CURSOR_ROOM_SHIFT))

static inline uint64_t rt_cursor(uint32_t offset, uint32_t lap, uint32_t records)
{
	return offset | (uint64_t)lap << RT_CURSOR_LAP_SHIFT |
	       (uint64_t)records << RT_CURSOR_ROOM_SHIFT;
}

static inline int64_t rt_cursor_room(uint64_t cursor)
{
	return (int64_t)cursor >> RT_CURSOR_ROOM_SHIFT;
}

static inline uint64_t rt_note_word(enum rt_record_kind kind, uint64_t payload)
{
	return payload << RT_PAYLOAD_SHIFT | (uint64_t)kind << RT_KIND_SHIFT;
}

__attribute__((cold)) void rt_note_late(uintptr_t offset);

/* False if the block is full. arch/x86_64_hooks.inc has this too. */
static inline __attribute__((always_inline)) bool rt_append(struct rt_thread *thread,
							    uint64_t ticks, uint64_t word)
{
	uint64_t cursor = rt_fetch_add_local(&thread->cursor, RT_CURSOR_STEP);
	if (RT_UNLIKELY((int64_t)(cursor + RT_CURSOR_STEP) < 0))
		return false;
	struct rt_record *record = (struct rt_record *)(rt_agent.ring.blocks + (uint32_t)cursor);
	atomic_store_explicit(&record->ticks, ticks, memory_order_relaxed);
	/* Release: the lap tells the collector that the time, and the site's definition, are there.
	 */
	atomic_store_explicit(&record->word, word | (uint8_t)(cursor >> RT_CURSOR_LAP_SHIFT),
			      memory_order_release);

	rt_prefetch_to_write(record + RT_PREFETCHED_RECORDS);

	atomic_signal_fence(memory_order_seq_cst);
	if (RT_UNLIKELY(atomic_load_explicit(&thread->cursor, memory_order_relaxed) !=
			cursor + RT_CURSOR_STEP))
		rt_note_late((uint32_t)cursor);
	return true;
}
