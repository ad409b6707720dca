/*
 * Finds the calls of one process that last as long as a trigger says. The hot loop knows nothing of
 * it: such a call is either on a stack at a poll, or ends in a block that is long enough to hold it
 * or that began with it open. Only those blocks are read again.
 */
#pragma once

#include "collect/choice/flight_plan.h"
#include "trace/write/block_replay.h"

struct rt_track;

struct rt_fired_call {
	/* The first three tell it from all others. */
	uint32_t thread, depth;
	uint64_t start_ticks;
	uint32_t tid, function, trigger;
	/* The poll's time, while it is open. */
	uint64_t end_ticks;
	bool is_open, has_returned;
	/* It was found before, when it was open. */
	bool is_known;
};

/*
 * Whether a length has passed a power of two. An open call is found again each time that it does,
 * as the limits on storms may have refused it while it was shorter.
 */
static inline bool rt_has_doubled(uint64_t before, uint64_t now)
{
	return now > before && (now ^ before) > before;
}

typedef RT_VECTOR(struct rt_fired_call) rt_fired_calls;

/* What a track keeps: the time of its last poll, and its last op then. */
struct rt_trigger_poll {
	uint64_t ticks, op_ticks, events;
};

struct rt_triggers {
	/* For each trigger. */
	rt_numbers limit_ticks;
	uint64_t least_limit_ticks;

	/* Guards the rest, as several threads may drain. */
	pthread_mutex_t lock;
	struct rt_replay replay;
	/* For each trigger: all its calls so far, whether or not they were among `found`. */
	rt_numbers calls;
	rt_fired_calls found;
	uint64_t longest_found_ticks;
};

/* Fills a zeroed one, which is to be freed even after a failure. */
RT_MUST_CHECK struct rt_error *rt_triggers_init(struct rt_triggers *triggers,
						const struct rt_flight_plan *plan,
						double ticks_per_ns);
void rt_triggers_free(struct rt_triggers *triggers);

/* Under the lock: a call that has reached its trigger's limit, with `length` ticks. */
RT_MUST_CHECK struct rt_error *rt_triggers_add(struct rt_triggers *triggers,
					       const struct rt_fired_call *call, uint64_t length);

/* Call it with each block, as soon as the track's builder has been encoded. */
RT_MUST_CHECK struct rt_error *rt_triggers_scan(struct rt_triggers *triggers,
						const struct rt_track *track,
						const Rt__Events *events,
						const Rt__Columns *columns);

/* For a track that has been drained up to `ticks`, and has written its block. */
RT_MUST_CHECK struct rt_error *rt_triggers_poll(struct rt_triggers *triggers,
						struct rt_track *track, uint64_t ticks);

/* Gives what has been found since the last time, which the caller frees. */
rt_fired_calls rt_triggers_take(struct rt_triggers *triggers);
