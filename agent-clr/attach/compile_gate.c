#include "agent-clr/attach/compile_gate.h"

#include <stdatomic.h>
#include <unistd.h>

#include "agent-clr/runtime.h"
#include "proto/clock.h"

enum {
	MOST_INLINING = 256,
	POLL_MICROSECONDS = 200,
};

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool bars_all;
static _Atomic uint32_t openings;
/* For each compilation that has inlined, when it last did so; or 0. */
static _Atomic uint64_t places[MOST_INLINING];
static _Thread_local struct {
	_Atomic uint64_t *place;
	uint64_t stamp;
	/* The stack pointer at its first inlining. Only a nested compilation is called back deeper.
	 */
	uintptr_t depth;
	uint32_t openings_at_start;
} own;

static uint64_t now(void)
{
	return rt_clock_ns(CLOCK_MONOTONIC);
}

/*
 * A compilation that throws reports no end, so one that is silent for long is given up on. It may
 * also be waiting for the program's own code to load an assembly, which only .NET 8 has to await.
 */
static bool is_live(uint64_t stamp)
{
	const uint64_t patience_ms = rt_runtime_version == 8 ? 5000 : 100;
	return stamp && stamp + (patience_ms * 1000 * 1000) > now();
}

/* False if the place has gone to another thread. */
static bool restamp(uint64_t stamp)
{
	bool is_kept =
		is_live(own.stamp) && atomic_compare_exchange_strong(own.place, &own.stamp, stamp);
	own.stamp = is_kept ? stamp : 0;
	return is_kept;
}

void rt_gate_note_end(void)
{
	if ((uintptr_t)__builtin_frame_address(0) > own.depth)
		restamp(0);
}

void rt_gate_note_start(void)
{
	rt_gate_note_end();
	if (bars_all) {
		pthread_mutex_lock(&gate);
		pthread_mutex_unlock(&gate);
	}
	own.openings_at_start = openings;
}

/* The runtime looks at the method's version before it asks, so its answer may be out of date. */
bool rt_gate_admits_inlining(void)
{
	if (restamp(now()))
		return true;
	pthread_mutex_lock(&gate);
	/* If all are taken it shares the last. */
	own.place = places;
	while (is_live(*own.place) && own.place < places + MOST_INLINING - 1)
		own.place++;
	*own.place = own.stamp = now();
	own.depth = (uintptr_t)__builtin_frame_address(0);
	bool is_up_to_date = own.openings_at_start == openings;
	pthread_mutex_unlock(&gate);
	return is_up_to_date;
}

void rt_gate_shut(void)
{
	pthread_mutex_lock(&gate);
	for (size_t i = 0; i < MOST_INLINING; i++) {
		while (is_live(places[i]))
			usleep(POLL_MICROSECONDS);
	}
}

void rt_gate_bar_all(void)
{
	bars_all = true;
}

void rt_gate_open(void)
{
	bars_all = false;
	openings++;
	pthread_mutex_unlock(&gate);
}
