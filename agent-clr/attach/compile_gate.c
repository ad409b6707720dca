#include "agent-clr/attach/compile_gate.h"

#include <stdatomic.h>
#include <unistd.h>

#include "agent-clr/runtime.h"
#include "proto/clock.h"

enum {
	MOST_INLINING = 256,
	POLL_MICROSECONDS = 200,
	PASSAGE_MICROSECONDS = 10000,
};

static const uint64_t brief_ns = 100000000;

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
/* Under the gate. */
static bool has_lost_track = true;
static _Atomic bool bars_all, is_abandoned;
static _Atomic uint32_t requests;
/* For each compilation that has inlined, when it last did so; or 0. */
static _Atomic uint64_t places[MOST_INLINING];
static _Thread_local struct {
	_Atomic uint64_t *place;
	uint64_t stamp;
	/* Of the stack at its first inlining. Only a nested compilation starts or ends deeper. */
	uintptr_t depth;
	uint32_t requests_at_start;
} own;

static uint64_t now(void)
{
	return rt_clock_ns(CLOCK_MONOTONIC);
}

/* Later runtimes cope with a method that gets a new version while it is being inlined. */
static bool is_fragile(void)
{
	return rt_runtime_version == 8;
}

/*
 * A compilation that throws reports no end, so one that is silent for this long is given up on. It
 * may as well be waiting for an assembly: see loading.h.
 */
static uint64_t patience_ns(void)
{
	return is_fragile() ? 50 * brief_ns : brief_ns;
}

static bool is_live(uint64_t stamp)
{
	return stamp && stamp + patience_ns() > now();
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
	own.requests_at_start = requests;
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
	own.stamp = now();
	has_lost_track |= atomic_exchange(own.place, own.stamp) != 0;
	own.depth = (uintptr_t)__builtin_frame_address(0);
	bool is_up_to_date = own.requests_at_start == requests;
	pthread_mutex_unlock(&gate);
	return is_up_to_date || !is_fragile();
}

void rt_gate_abandon(void)
{
	is_abandoned = true;
}

static bool await_places(uint64_t until_ns)
{
	for (size_t i = 0; i < MOST_INLINING; i++) {
		while (is_live(places[i]) && !is_abandoned) {
			if (now() > until_ns)
				return false;
			usleep(POLL_MICROSECONDS);
		}
	}
	return true;
}

bool rt_gate_shut(void)
{
	pthread_mutex_lock(&gate);
	/* One that is under way may need a lock of a thread at the gate, so let those through. */
	for (uint64_t ns = brief_ns; !await_places(now() + ns) && 2 * ns < patience_ns(); ns *= 2) {
		pthread_mutex_unlock(&gate);
		usleep(PASSAGE_MICROSECONDS);
		pthread_mutex_lock(&gate);
	}
	return !is_abandoned;
}

bool rt_gate_has_lost_track(void)
{
	for (size_t i = 0; i < MOST_INLINING; i++) {
		uint64_t stamp = places[i];
		has_lost_track |= stamp != 0;
		if (!is_live(stamp))
			atomic_compare_exchange_strong(&places[i], &stamp, 0);
	}
	return has_lost_track && is_fragile();
}

void rt_gate_note_request(void)
{
	has_lost_track = false;
	requests++;
}

void rt_gate_bar_all(void)
{
	bars_all = true;
}

void rt_gate_open(void)
{
	bars_all = false;
	pthread_mutex_unlock(&gate);
}
