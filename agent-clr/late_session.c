#include "agent-clr/late_session.h"

#include <semaphore.h>
#include <stdatomic.h>

#include "agent-clr/events.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed/managed.h"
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
	MOST_ENDING_NS = 2000000000,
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
static sem_t wanted, started, ended;

/* False if the time runs out. */
static bool await(sem_t *signal, uint64_t most_ns)
{
	uint64_t end_ns = rt_clock_ns(CLOCK_MONOTONIC) + most_ns;
	return !sem_clockwait(
		signal, CLOCK_MONOTONIC,
		&(struct timespec){(time_t)(end_ns / SECOND_NS), (long)(end_ns % SECOND_NS)});
}

static bool start(void)
{
	has_started =
		rt_events_start(KEYWORD_GC | KEYWORD_CONTENTION, LEVEL_INFORMATIONAL, &session);
	return has_started;
}

static void report_refusal(void)
{
	rt_managed_remark(RT_REMARK_NOTICE,
			  "the runtime refused to report its locks; end some of the "
			  "process's other EventPipe sessions",
			  NULL);
}

void rt_late_session_start(void)
{
	if (!start())
		report_refusal();
}

static void *start_when_wanted(void *unused)
{
	await(&wanted, DELAY_NS);
	bool is_refused = stage != IDLE && !start();
	sem_post(&started);
	/* A runtime that is ending refuses too, some time before it says that it is. */
	if (is_refused && !await(&ended, MOST_ENDING_NS))
		report_refusal();
	return unused;
}

void rt_late_session_arm(void)
{
	sem_init(&wanted, 0, 0);
	sem_init(&started, 0, 0);
	sem_init(&ended, 0, 0);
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
	sem_post(&ended);
	sem_post(&wanted);
	await(&started, MOST_PARTING_NS);
}

void rt_late_session_stop(void)
{
	if (atomic_exchange(&stage, IDLE) >= WAITING) {
		sem_post(&ended);
		sem_post(&wanted);
		pthread_join(starter, NULL);
	}
	rt_events_stop(&session);
	has_started = false;
}
