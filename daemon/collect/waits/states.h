/* What each thread of a recording has been doing, until its process's drainer takes that. */
#pragma once

#include "base/map.h"
#include "collect/waits/buffer.h"
#include "trace/spans.h"

struct rt_process_states;

/* A zeroed one is empty. For one thread at a time. */
struct rt_states {
	RT_VECTOR(struct rt_process_states *) processes;
	/* From a PID to its place among them. */
	struct rt_map places;
	size_t thread_count;
	/* A thread whose first sign is that it runs has been running since then. */
	uint64_t whole_from_ticks;
};

/* Each thread's must come in order. */
RT_MUST_CHECK struct rt_error *rt_states_apply(struct rt_states *states,
					       const struct rt_switch *record, uint64_t ticks);

/* No thread's state is known after this. */
RT_MUST_CHECK struct rt_error *rt_states_forget(struct rt_states *states, uint64_t ticks);

/* Nor before it, as far as that has not been taken. */
void rt_states_clear(struct rt_states *states);

/* While a process is claimed, its states are kept for as long as that takes. */
RT_MUST_CHECK struct rt_error *rt_states_claim(struct rt_states *states, pid_t pid);
void rt_states_release(struct rt_states *states, pid_t pid);

/* How many changes wait to be taken. */
size_t rt_states_count(const struct rt_states *states, pid_t pid);

/*
 * Moves the process's time up to `ticks` into `out`. A wait that is still going on is left for
 * later unless `is_all`, so that idle threads cost nothing. Adds to `*lost` what found no room.
 */
RT_MUST_CHECK struct rt_error *rt_states_take(struct rt_states *states, pid_t pid, uint64_t ticks,
					      bool is_all, struct rt_span_column *out,
					      uint64_t *lost);

/* Drops what nobody has claimed from before `ticks`, and the threads and processes that ended. */
RT_MUST_CHECK struct rt_error *rt_states_sweep(struct rt_states *states, uint64_t ticks);

void rt_states_free(struct rt_states *states);
