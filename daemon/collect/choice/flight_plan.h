/* What the user asked of a flight recording, and the limits that all its processes share. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/vector.h"

/* --flight, --flight-memory, --when-limit and --when. All zero if they were not given. */
struct rt_flight_options {
	uint64_t keep_ns, memory_bytes, hourly_bytes;
	rt_texts triggers;
};

enum {
	/* So many slow calls may each begin or lengthen a window, at once and in each hour. */
	RT_HOURLY_CALLS = 100,
	RT_USUAL_FLIGHT_BYTES = 128 << 20,
};

struct rt_trigger {
	/* As typed, and its pattern. */
	char *text, *glob;
	uint64_t limit_ns;
	/* How much is saved before such a call. */
	uint64_t lead_ns;
};

struct rt_flight_plan {
	/* 0 unless this is a flight recording. */
	uint64_t keep_ns;
	uint64_t memory_bytes, hourly_bytes;
	RT_VECTOR(struct rt_trigger) triggers;
	/* By the histories of all processes. */
	_Atomic uint64_t held_bytes;
	/* A process that has ended has left a file, which says what kind of recording this is. */
	_Atomic bool is_described;
	/* Only the first is told of, as a server may kill a worker for each request. */
	_Atomic bool has_crash;

	/* One dump at a time, as each holds its window beyond the limit. */
	pthread_mutex_t dump_lock;

	/* Guards the rest: what triggers may still save. */
	pthread_mutex_t lock;
	double calls_left, bytes_left;
	uint64_t refilled_ns, longest_call_ns;
};

/* Fills a zeroed plan, which is to be freed even after a failure. Bad options have the code EINVAL.
 */
RT_MUST_CHECK struct rt_error *rt_flight_plan_make(const struct rt_flight_options *options,
						   struct rt_flight_plan *plan);
void rt_flight_plan_free(struct rt_flight_plan *plan);

/* Whether one more call may have a window, which is then counted. */
bool rt_flight_plan_admit(struct rt_flight_plan *plan);

/* Whether a call is twice as long as any that has been saved, and so passes every limit. */
bool rt_flight_plan_stands_out(struct rt_flight_plan *plan, uint64_t call_ns);

/* Tells it the length of a call that has a window, as that grows. */
void rt_flight_plan_note_call(struct rt_flight_plan *plan, uint64_t call_ns);

/* Counts what was saved for triggers. False if they have had all that they may for now. */
bool rt_flight_plan_charge(struct rt_flight_plan *plan, uint64_t bytes);
