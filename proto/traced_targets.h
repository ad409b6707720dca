/*
 * Addresses that a tail jump has been seen to lead to a traced function at. The collector enters
 * them, and the agent sends no RT_NOTE_TAIL_JUMP for them. It is only a cache, in the text area.
 */
#pragma once

#include "proto/ring.h"

enum {
	RT_TRACED_TARGET_BITS = 12,
	RT_TRACED_TARGETS = 1 << RT_TRACED_TARGET_BITS,
	RT_TRACED_TARGETS_BYTES = RT_TRACED_TARGETS * sizeof(uint64_t),
};

/* NULL if the ring has none. */
static inline _Atomic uint64_t *rt_traced_targets(const struct rt_ring *ring)
{
	const uint64_t offset =
		atomic_load_explicit(&ring->header->traced_targets, memory_order_relaxed) &
		-sizeof(uint64_t);
	return offset && offset + RT_TRACED_TARGETS_BYTES <= ring->geometry.text_bytes
		       ? (_Atomic uint64_t *)(ring->text + offset)
		       : NULL;
}

static inline size_t rt_traced_target_place(uint64_t target)
{
	return target * 0x9e3779b97f4a7c15 >> (64 - RT_TRACED_TARGET_BITS);
}
