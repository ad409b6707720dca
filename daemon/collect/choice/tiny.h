/*
 * Under --fast: learns from timed calls which functions are tiny, and has the agent stop reading
 * the clock for them. A function is tiny while its calls, with their callees, take on average less
 * than 64 timed probes do. The agent hears of a change at any moment, also in mid-call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct rt_track;
struct rt_site_table;

struct rt_tiny_function {
	/* Its timed calls, less the number of tiny ones that would have taken as long. */
	float credit;
	/* A pause of no more ticks than this does not have it timed again. */
	float excuse;
	bool is_untimed;
	/* It has had no caller that could bear its time. */
	bool was_outermost;
	/* Its sites may not all be in the mode that its credit calls for. */
	bool is_due;
};

struct rt_tiny_call {
	double start;
	uint32_t callee;
};

/* One for each process, zeroed to begin with. The site table's lock guards it. */
struct rt_tiny {
	/* By id. */
	RT_VECTOR(struct rt_tiny_function) functions;
	/* The stack of the block that is being read. */
	RT_VECTOR(struct rt_tiny_call) calls;
	/* Some function has stopped reading the clock since this was last cleared. */
	_Atomic bool has_learned;
	/* The collector has fallen behind since the last rt_tiny_sample(). For the draining thread.
	 */
	bool was_behind;
	uint32_t samples_put_off;
};

/* What a thread keeps. */
struct rt_tiny_watch {
	/* A pause this long is for rt_tiny_suspect(). 0 until a function has proved tiny. */
	uint64_t long_pause;
	/* Of the blocks since the last that was read. */
	uint64_t unread_ops, unread_timed_events;
	/* The untimed function that was innermost as the last block ended; or 0. */
	uint32_t left_open;
};

/* Call it with each block that is complete, before that is encoded. */
RT_MUST_CHECK struct rt_error *rt_tiny_learn(struct rt_track *track);

/*
 * So many ticks have passed since the track's last op. After a long pause, the functions that could
 * have made it are timed again, for so long that this costs a small part of the pause. Each is then
 * excused from pauses of that order for a while, as a busy machine makes them all the time.
 */
RT_MUST_CHECK struct rt_error *rt_tiny_suspect(struct rt_track *track, uint64_t pause);

/*
 * Times every function until it has proved tiny again, which also gives a fresh sample of each. A
 * collector that is behind would take a whole ring to see the proof, so it mostly puts this off.
 */
void rt_tiny_sample(struct rt_tiny *tiny, struct rt_site_table *table);

void rt_tiny_destroy(struct rt_tiny *tiny);
