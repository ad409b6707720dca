/*
 * One process of a flight recording: keeps its recent time in memory, and saves what there is a
 * reason for. Call it between the drainer's rounds, on the thread that may run them.
 */
#pragma once

#include "collect/drain.h"
#include "collect/flight/reasons.h"
#include "collect/flight/saver.h"

struct rt_flight {
	struct rt_flight_plan *plan;
	struct rt_history history;
	struct rt_triggers triggers;
	struct rt_reasons reasons;
	struct rt_saver saver;
	/* How far all threads have been drained into the history, and when that was done. */
	uint64_t now_ticks, caught_up_ns;
	/* The calls that the trace has been told of, and when. */
	uint64_t told_calls, told_ns;
};

/* Sets `process->flight`, if the recording is one, and diverts the process's writer to it. */
RT_MUST_CHECK struct rt_error *rt_flight_open(struct rt_process_state *process,
					      uint64_t start_ticks);

/* After each round. */
RT_MUST_CHECK struct rt_error *rt_flight_keep(struct rt_drainer *drainer);

/* A saved window. The chunks are those of a copy, and end with its Window and Flight. */
struct rt_dumped {
	uint64_t events, kept_ns;
	bool is_shortened;
	rt_chunks chunks;
};

/* Saves the time that is kept, through the saver; or else copies it into `out->chunks`. */
RT_MUST_CHECK struct rt_error *rt_flight_dump(struct rt_drainer *drainer, enum rt_taking taking,
					      struct rt_dumped *out);

/* After rt_drainer_end(): saves what is due, and waits for that. */
RT_MUST_CHECK struct rt_error *rt_flight_end(struct rt_drainer *drainer, uint64_t ticks,
					     bool has_crashed);

/* Lets go of the writer, and of all its memory but the struct itself, which the caller frees. */
void rt_flight_destroy(struct rt_flight *flight);
