/* Finds where to cut a set of values so that only its greatest are left. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t rt_value_at(const void *items, size_t index);

/*
 * The least value that at most `most` of the `count` values reach: 0 if all may stay. It takes
 * linear time, and moves nothing.
 */
static inline __attribute__((always_inline)) uint64_t rt_cutoff(const void *items, size_t count,
								rt_value_at *value_at, size_t most)
{
	enum {
		DIGIT_BITS = 11,
		DIGITS = 1 << DIGIT_BITS,
		TOP_SHIFT = 5 * DIGIT_BITS,
	};
	if (count <= most)
		return 0;
	/* The greatest value that must go, digit by digit. */
	uint64_t prefix = 0;
	for (int shift = TOP_SHIFT; shift >= 0; shift -= DIGIT_BITS) {
		size_t counts[DIGITS] = {0};
		for (size_t i = 0; i < count; i++) {
			uint64_t high = value_at(items, i) >> shift;
			counts[high % DIGITS] += high >> DIGIT_BITS == prefix;
		}
		unsigned digit = DIGITS - 1;
		for (; counts[digit] <= most; digit--)
			most -= counts[digit];
		prefix = prefix << DIGIT_BITS | digit;
	}
	return prefix + 1;
}
