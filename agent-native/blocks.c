#include "agent-native/blocks.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "agent-native/cursor.h"
#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "proto/clock.h"
#include "proto/futex.h"

enum {
	SERVICE_WAIT_NS = 10000000,
	HEARTBEAT_CHECK_NS = 100000000,
	/* Counted in waits and not in time, so that Ctrl-Z and `fg` on the whole job lose nothing.
	 */
	MOST_SILENT_CHECKS = 20,
	MOST_SILENT_CHECKS_IN_CROWD = 100,
	PAGE_BYTES = 4096,
};

/* Lowest first, so that a collector that keeps up leaves most of the ring untouched. */
int rt_bitmap_take(_Atomic uint64_t *bitmap, uint32_t count)
{
	for (uint32_t first = 0; first < count; first += 64) {
		_Atomic uint64_t *word = &bitmap[first / 64];
		uint64_t taken = atomic_load_explicit(word, memory_order_relaxed);
		while (~taken) {
			uint32_t bit = __builtin_ctzll(~taken);
			if (first + bit >= count)
				return -1;
			/* Acquire: the collector has finished with what the bit stands for. */
			taken = atomic_fetch_or_explicit(word, 1ULL << bit, memory_order_acquire);
			if (!(taken & 1ULL << bit))
				return (int)(first + bit);
		}
	}
	return -1;
}

static bool ring_is_full(void)
{
	return atomic_load(&rt_agent.ring.header->backlog) >= rt_ring_backlog_limit(&rt_agent.ring);
}

static bool wait_for_drain(long nanoseconds)
{
	struct rt_ring_header *header = rt_agent.ring.header;
	atomic_store(&header->writers_wait, 1);
	uint32_t backlog = atomic_load(&header->backlog);
	rt_ring_doorbell(header);
	return backlog < rt_ring_backlog_limit(&rt_agent.ring) ||
	       rt_futex_wait(&header->backlog, backlog, nanoseconds);
}

/* Among hundreds of busy processes, a collector that is well can go seconds without a CPU. */
static int most_silent_checks(void)
{
	const struct rt_ring_header *header = rt_agent.ring.header;
	bool has_its_attention = header->collector && rt_ring_backlog_limit(&rt_agent.ring) ==
							      rt_agent.ring.geometry.backlog_limit;
	return has_its_attention ? MOST_SILENT_CHECKS : MOST_SILENT_CHECKS_IN_CROWD;
}

static void wait_while_collector_lives(void)
{
	uint32_t seen = rt_heartbeat_mark();
	int silent_checks = 0;
	while (ring_is_full() && !rt_collector_is_gone() && !rt_collector_is_stalled()) {
		bool timed_out = !wait_for_drain(HEARTBEAT_CHECK_NS);
		if (rt_heartbeat_mark() != seen) {
			seen = rt_heartbeat_mark();
			silent_checks = 0;
		} else if (timed_out && ++silent_checks >= most_silent_checks()) {
			rt_agent.process->stalled_heartbeat = seen;
		}
	}
}

static void wait_briefly(void)
{
	uint64_t deadline = rt_clock_ns(CLOCK_MONOTONIC) + SERVICE_WAIT_NS;
	for (long left = SERVICE_WAIT_NS; left > 0 && ring_is_full();
	     left = (long)(deadline - rt_clock_ns(CLOCK_MONOTONIC)))
		wait_for_drain(left);
}

bool rt_ring_wait_for_room(void)
{
	if (!ring_is_full())
		return true;
	if (!rt_settings.waits) {
		wait_briefly();
		return !ring_is_full();
	}
	wait_while_collector_lives();
	/* Another thread may have filled the ring again, and going one over does no harm. */
	return !rt_collector_is_gone() && (!rt_collector_is_stalled() || !ring_is_full());
}

static void write_into(struct rt_thread *thread, uint32_t block, uint32_t from, uint32_t to)
{
	uint32_t offset = block * rt_agent.ring.geometry.block_bytes + from;
	thread->block = block;
	thread->blocks_taken++;
	atomic_store_explicit(&thread->cursor,
			      rt_cursor(offset, rt_ring_lap(&rt_agent.ring.links[block]),
					(to - from) / sizeof(struct rt_record)),
			      memory_order_relaxed);
}

/* Only a page to begin with, as most threads of a large program do little. */
bool rt_block_take_first(struct rt_thread *thread)
{
	const struct rt_ring_geometry *geometry = &rt_agent.ring.geometry;
	int block = rt_bitmap_take(rt_agent.ring.taken_blocks, geometry->blocks);
	if (block < 0)
		return false;
	thread->is_on_first_page = geometry->block_bytes > PAGE_BYTES;
	write_into(thread, block, 0, MIN(geometry->block_bytes, PAGE_BYTES));
	return true;
}

/* Page faults belong in the stall that is being timed, and not in some call of the program's. */
static void fault_in(uint32_t block)
{
	if (!rt_agent.ring.links[block].times_filled &&
	    rt_agent.ring.geometry.block_bytes > PAGE_BYTES)
		RT_SYSCALL(SYS_madvise, rt_ring_block(&rt_agent.ring, block),
			   rt_agent.ring.geometry.block_bytes, MADV_POPULATE_WRITE);
}

void rt_block_count_sealed(void)
{
	atomic_fetch_add(&rt_agent.ring.header->backlog, 1);
}

void rt_block_wake_collector(void)
{
	if (atomic_load(&rt_agent.ring.header->backlog) >= rt_ring_wake_backlog(&rt_agent.ring))
		rt_ring_doorbell(rt_agent.ring.header);
}

bool rt_block_make_room(struct rt_thread *thread, int records)
{
	if (rt_cursor_room(atomic_load_explicit(&thread->cursor, memory_order_relaxed)) >= records)
		return true;
	while (rt_append(thread, 0, rt_note_word(RT_NOTE_PADDING, 0)))
		continue;
	atomic_store_explicit(&thread->cursor, 0, memory_order_relaxed);

	if (thread->is_on_first_page) {
		thread->is_on_first_page = false;
		fault_in(thread->block);
		write_into(thread, thread->block, PAGE_BYTES, rt_agent.ring.geometry.block_bytes);
		return true;
	}

	bool may_take = thread->dropping ? rt_ring_is_half_free() : rt_ring_wait_for_room();
	int block =
		may_take ? rt_bitmap_take(rt_agent.ring.taken_blocks, rt_agent.ring.geometry.blocks)
			 : -1;
	if (block < 0) {
		thread->dropping = true;
		return false;
	}
	fault_in(block);
	rt_block_count_sealed();
	/* Release: the collector must see every record of a block that it sees as sealed. */
	atomic_store_explicit(&rt_agent.ring.links[thread->block].next, block + 1,
			      memory_order_release);
	write_into(thread, block, 0, rt_agent.ring.geometry.block_bytes);
	rt_block_wake_collector();
	return true;
}
