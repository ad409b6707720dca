/* Plays an agent, as honest or as hostile as the input has it. */
#pragma once

#include "fuzz/fields.h"
#include "proto/ring.h"

enum {
	RT_FUZZ_THREADS = 4,
};

struct rt_fuzz_agent {
	struct rt_ring ring;
	uint64_t ticks;
	/* Kept outside the ring, as an agent's cursors are. A thread's block counts from 1. */
	struct rt_fuzz_cursor {
		uint32_t block, index;
	} cursors[RT_FUZZ_THREADS];
	uint64_t events;
	/* It has done what may rightly change the number of events. */
	bool is_unaccountable;
};

/*
 * Appends a record to a thread's chain. The fields from 1 are: its kind; the 24 bits above that;
 * the 32 above those; the ticks since the last; the thread; what stands in place of its time; and
 * whether it is left as a hole.
 */
void rt_fuzz_agent_record(struct rt_fuzz_agent *agent, struct rt_bytes fields);

/* Writes anywhere. The fields from 1 are: a part of the ring, an offset in that, and the bytes. */
void rt_fuzz_agent_poke(struct rt_fuzz_agent *agent, struct rt_bytes fields);

void rt_fuzz_agent_end_thread(struct rt_fuzz_agent *agent, uint64_t thread);
