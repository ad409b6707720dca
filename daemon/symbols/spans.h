/* Ranges of addresses: pushed in any order, sorted once, then searched in O(log n). */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct rt_span {
	uint64_t start, end;
	/* The owner's to interpret. */
	uint64_t value;
};

typedef RT_VECTOR(struct rt_span) rt_spans;

/* Ignores an empty range, and one at address 0, where linkers put the code that they discard. */
RT_MUST_CHECK struct rt_error *rt_spans_add(rt_spans *spans, uint64_t start, uint64_t end,
					    uint64_t value);

void rt_spans_sort(rt_spans *spans);

/*
 * The span that starts nearest at or below `address`, if it holds it; else NULL. Of those that
 * start together it is the longest, and the others come just before it.
 */
const struct rt_span *rt_spans_find(const rt_spans *spans, uint64_t address);
