/* Drains a ring's journal of compilations into its trace. For one thread at a time. */
#pragma once

#include "collect/jit/jit_batch.h"
#include "collect/track.h"

/* Zeroed to begin with. */
struct rt_jit_journal {
	struct rt_jit_batch batch;
	/* The entry that is being read. */
	RT_VECTOR(uint8_t) copy;
	uint64_t tail, lost_seen;
	/* Since the batch was last written. */
	bool has_news;
};

RT_MUST_CHECK struct rt_error *rt_jit_journal_drain(struct rt_jit_journal *journal,
						    struct rt_process_state *process);

/* Hands what has been drained to the process's writer. */
RT_MUST_CHECK struct rt_error *rt_jit_journal_write(struct rt_jit_journal *journal,
						    struct rt_process_state *process);

void rt_jit_journal_destroy(struct rt_jit_journal *journal);
