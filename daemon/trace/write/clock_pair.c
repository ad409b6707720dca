#include "trace/write/clock_pair.h"

#include "proto/clock.h"

enum {
	TRIES = 4
};

/* Keeps the tightest of a few tries, as an interrupt may come between the readings. */
Rt__Clock rt_clock_pair(bool cycle_counter)
{
	Rt__Clock pair = RT__CLOCK__INIT;
	uint64_t tightest = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = rt_cycles();
		uint64_t monotonic_ns = rt_clock_ns(CLOCK_MONOTONIC);
		uint64_t span = rt_cycles() - before;
		if (span <= tightest) {
			tightest = span;
			pair.ticks = cycle_counter ? before + span / 2 : monotonic_ns;
			pair.monotonic_ns = monotonic_ns;
		}
	}
	return pair;
}
