/* The signature of a method, as the CLR agent has put it in the ring: see rt_told_entry. */
#pragma once

#include "trace/signature.h"

struct rt_told_signature {
	struct rt_signature signature;
	/* What each value takes in a run: at most two. */
	uint8_t lanes[RT_VALUE_PARTS][RT_MAX_PARAMETERS];
};

static inline void rt_told_signature_free(struct rt_told_signature *told)
{
	rt_signature_free(&told->signature);
}

/* Reads as much as is sound. The caller frees `out`, which starts zeroed, even after a failure. */
RT_MUST_CHECK struct rt_error *rt_told_signature_read(const struct rt_ring *ring, uint32_t offset,
						      struct rt_told_signature *out);
