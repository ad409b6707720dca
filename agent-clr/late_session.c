#include "agent-clr/late_session.h"

#include <semaphore.h>
#include <stdatomic.h>

#include "agent-clr/runtime.h"
#include "agent-native/managed.h"
#include "proto/clock.h"

/* From the runtime's event manifest. */
enum {
	KEYWORD_GC = 0x1,
	KEYWORD_CONTENTION = 0x4000,
	LEVEL_INFORMATIONAL = 4,
};

enum {
	SECOND_NS = 1000000000,
	/* For threads that run no chosen code. A program that has ended by then pays nothing. */
	DELAY_NS = 500000000,
	MOST_PARTING_NS = 200000000,
};

enum stage {
	IDLE,
	ARMED,
	WAITING,
	/* A second thread has waited for it, or need not. */
	AWAITED,
};

static _Atomic(enum stage) stage;
static atomic_bool has_started;
static uint64_t session;
static pthread_t starter;
static _Atomic pthread_t first_thread;
static sem_t wanted, started;

static void await(sem_t *signal, uint64_t most_ns)
{
	uint64_t end_ns = rt_clock_ns(CLOCK_MONOTONIC) + most_ns;
	sem_clockwait(signal, CLOCK_MONOTONIC,
		      &(struct timespec){(time_t)(end_ns / SECOND_NS), (long)(end_ns % SECOND_NS)});
}

void rt_late_session_start(void)
{
	has_started = rt_runtime_start_events(KEYWORD_GC | KEYWORD_CONTENTION, LEVEL_INFORMATIONAL,
					      &session);
	if (!has_started)
		rt_managed_remark(RT_REMARK_NOTICE,
				  "the runtime refused to report its locks; end some of the "
				  "process's other EventPipe sessions",
				  NULL);
}

static void *start_when_wanted(void *unused)
{
	await(&wanted, DELAY_NS);
	if (stage != IDLE)
		rt_late_session_start();
	sem_post(&started);
	return unused;
}

void rt_late_session_arm(void)
{
	sem_init(&wanted, 0, 0);
	sem_init(&started, 0, 0);
	stage = ARMED;
}

/* No lock is contended before a second thread runs. */
void rt_late_session_note_compiling(void)
{
	enum stage seen = stage;
	if (seen == ARMED && atomic_compare_exchange_strong(&stage, &seen, WAITING)) {
		first_thread = pthread_self();
		if (!rt_runtime_start_thread(&starter, start_when_wanted, NULL))
			stage = IDLE;
	} else if (seen == WAITING && !pthread_equal(first_thread, pthread_self()) &&
		   atomic_compare_exchange_strong(&stage, &seen, AWAITED)) {
		sem_post(&wanted);
		await(&started, SECOND_NS);
		sem_post(&started);
	}
}

void rt_late_session_hurry(void)
{
	if (stage == WAITING && !has_started)
		sem_post(&wanted);
}

bool rt_late_session_has_started(void)
{
	return has_started;
}

void rt_late_session_cancel(void)
{
	if (atomic_exchange(&stage, IDLE) < WAITING)
		return;
	sem_post(&wanted);
	await(&started, MOST_PARTING_NS);
}

void rt_late_session_stop(void)
{
	if (atomic_exchange(&stage, IDLE) >= WAITING) {
		sem_post(&wanted);
		pthread_join(starter, NULL);
	}
	rt_runtime_stop_events(&session);
	has_started = false;
}
