/* A seeded generator, so that a property test fails the same way every time. */
#pragma once

#include <stdint.h>

/* `struct rt_test_random random = {seed};` Any seed will do. */
struct rt_test_random {
	uint64_t state;
};

/* SplitMix64. */
static inline uint64_t rt_test_random_next(struct rt_test_random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline uint64_t rt_test_random_below(struct rt_test_random *random, uint64_t limit)
{
	return rt_test_random_next(random) % limit;
}
