/* Drains all the threads of one process, a round at a time. For one thread at a time. */
#pragma once

#include "collect/functions/source_finder.h"
#include "collect/jit/jit_journal.h"
#include "collect/stream.h"

struct rt_drained_slot {
	struct rt_stream *stream;
	/* As read before this round's drain. */
	bool is_dead;
};

/* Zero it, then fill in `process` and the three fields after it. */
struct rt_drainer {
	struct rt_process_state process;
	uint64_t start_ticks;
	/* For a child of fork: its first thread, and the stack that this began with, if known. */
	uint32_t forked_tid;
	struct rt_fork *fork;

	RT_VECTOR(struct rt_drained_slot) slots;
	RT_VECTOR(struct rt_drained_slot *) ready;
	enum rt_drain extent;
	struct rt_source_finder sources;
	struct rt_jit_journal jit;
	uint32_t last_thread_id, remarks_read;
};

/* Sets `*progressed` if there was anything to do. */
RT_MUST_CHECK struct rt_error *rt_drainer_round(struct rt_drainer *drainer, enum rt_drain extent,
						bool *progressed);

/* Ends the block of each thread, however short. */
RT_MUST_CHECK struct rt_error *rt_drainer_write_blocks(struct rt_drainer *drainer);

/* Puts all that has been drained in the file, so that a quiet program's trace is not far behind. */
RT_MUST_CHECK struct rt_error *rt_drainer_write(struct rt_drainer *drainer);

/* Drains what is left of a process that ended at `ticks`. */
RT_MUST_CHECK struct rt_error *rt_drainer_end(struct rt_drainer *drainer, uint64_t ticks);

/* Leaves `process` to the caller. */
void rt_drainer_destroy(struct rt_drainer *drainer);
