/* Follows one thread's chain of blocks, and applies its records. For one thread at a time. */
#pragma once

#include "collect/pairing/entry_stacks.h"
#include "collect/values/value_runs.h"

/* A record that was reserved, and not yet written when its block was sealed. */
struct rt_hole {
	uint32_t block, index;
};

struct rt_stream {
	struct rt_track track;
	uint32_t slot;
	/* The next record. `block` is past the last once the chain has ended or broken. */
	uint32_t block, index;
	uint32_t empty_run;
	/* Oldest first. A block is not given back while it has one. */
	RT_VECTOR(struct rt_hole) holes;
	bool block_has_holes;
	uint64_t lost_so_far;
	rt_caller_notes caller_notes;
	struct rt_entry_stack entry_stack;
	rt_value_runs value_runs;
	/* Its frames end with its last record, and not with the process. */
	bool has_exited;

	/* The time of an RT_NOTE_RESUME that waits for another thread to be drained; else 0. */
	uint64_t blocked_at;
	/* Set to give up on that. */
	bool stop_waiting;
	/* As `blocked_at`, if it is an async note that waits; and the last that may be applied. */
	uint64_t turn_at, turn_until;
	/* Whether the last drain applied anything. */
	bool progressed;
};

enum rt_drain {
	RT_DRAIN_SEALED,
	/* The block that is being written too. */
	RT_DRAIN_ALL,
	/* No more will come. */
	RT_DRAIN_LAST,
};

/* For a slot that has been seen in use. The caller frees it. */
RT_MUST_CHECK struct rt_error *rt_stream_open(struct rt_process_state *process, uint32_t slot,
					      uint32_t thread_id, uint64_t start_ticks,
					      struct rt_stream **out);
void rt_stream_free(struct rt_stream *stream);

bool rt_stream_has_sealed_block(const struct rt_stream *stream);

/* After RT_DRAIN_ALL: false if its stack is stale, as it is dropping events or waits for a fiber.
 */
bool rt_stream_is_current(const struct rt_stream *stream);

/* Takes no more than a ring's worth, so that a busy thread does not starve the others. */
RT_MUST_CHECK struct rt_error *rt_stream_drain(struct rt_stream *stream, enum rt_drain extent);

/* Counts what a thread has dropped since it last had room, which it says only at its next event. */
RT_MUST_CHECK struct rt_error *rt_stream_count_drops(struct rt_stream *stream);

/* After RT_DRAIN_LAST: closes open frames, at `ticks` if the thread lived that long, and writes. */
RT_MUST_CHECK struct rt_error *rt_stream_end(struct rt_stream *stream, uint64_t ticks);

/* Gives the slot and the blocks of a dead thread back to the agent. */
void rt_stream_retire(struct rt_stream *stream);

/* Writes the thread's name if it has changed. */
RT_MUST_CHECK struct rt_error *rt_stream_check_name(struct rt_stream *stream);
