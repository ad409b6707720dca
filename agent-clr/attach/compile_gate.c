#include "agent-clr/attach/compile_gate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "proto/clock.h"

enum {
	MOST_COMPILING = 256,
	POLL_MICROSECONDS = 200,
	/* A compilation that throws reports no end. Inlining comes early in one that is long. */
	LONGEST_NS = 1000 * 1000 * 1000,
};

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
/* For each compilation, when it is no longer waited for. */
static _Atomic uint64_t deadlines[MOST_COMPILING];
static _Thread_local struct {
	_Atomic uint64_t *place;
	uint64_t deadline;
} own;

static uint64_t now(void)
{
	return rt_clock_ns(CLOCK_MONOTONIC);
}

void rt_gate_enter(void)
{
	if (own.deadline > now())
		return;
	pthread_mutex_lock(&gate);
	uint64_t begun = now();
	own.deadline = begun + LONGEST_NS;
	own.place = deadlines;
	/* If all are taken it shares the last. */
	while (*own.place > begun && own.place < deadlines + MOST_COMPILING - 1)
		own.place++;
	*own.place = own.deadline;
	pthread_mutex_unlock(&gate);
}

void rt_gate_leave(void)
{
	if (own.deadline)
		atomic_compare_exchange_strong(own.place, &own.deadline, 0);
	own.deadline = 0;
}

void rt_gate_shut(void)
{
	pthread_mutex_lock(&gate);
	for (size_t i = 0; i < MOST_COMPILING; i++) {
		while (deadlines[i] && deadlines[i] > now())
			usleep(POLL_MICROSECONDS);
	}
}

void rt_gate_open(void)
{
	pthread_mutex_unlock(&gate);
}
