/* One thread's stack, and the block that its changes are written to. For one thread at a time. */
#pragma once

#include "collect/async/async_slices.h"
#include "collect/choice/load.h"
#include "collect/choice/tiny.h"
#include "collect/flight/triggers.h"
#include "collect/functions/site_table.h"
#include "collect/functions/stack_table.h"
#include "collect/pairing/parking.h"
#include "collect/pairing/tail_jumps.h"
#include "collect/probe_cost.h"
#include "collect/summarizer.h"
#include "collect/values/value_sites.h"
#include "collect/waits/log.h"

/* What all the threads of a process share. */
struct rt_process_state {
	struct rt_recording_state *recording;
	struct rt_ring ring;
	uint64_t ring_id;
	pid_t pid;
	bool cycle_counter;
	/* Each thread tells its outer frames: see RT_NOTE_CALLERS. */
	bool is_attached;
	/* The recording has ended before the process, so a record that is not there may yet come.
	 */
	bool runs_on;
	struct rt_segment_writer *writer;
	struct rt_summarizer summarizer;
	struct rt_wait_log waits;
	/* NULL unless it is a flight recording, and the second unless that has triggers. */
	struct rt_flight *flight;
	struct rt_triggers *triggers;
	struct rt_site_table sites;
	struct rt_stack_table stacks;
	struct rt_value_sites values;
	struct rt_parking parking;
	struct rt_async_calls async;
	struct rt_probe_cost probe_cost;
	struct rt_load load;
	/* Under --fast, an event with no time is untimed, and not a fault. */
	bool is_fast;
	struct rt_tiny tiny;
	/* A _penter has found frames that never returned. */
	_Atomic bool penter_has_unwound;
};

/* `thread` may be NULL. */
RT_MUST_CHECK struct rt_error *rt_process_write_gap(struct rt_process_state *process,
						    struct rt_written_thread *thread, Rt__Gap *gap);

/* In positions. Empty if it is not known. */
struct rt_stack_bounds {
	uint32_t bottom, size;
};

static inline bool rt_lies_in(const struct rt_stack_bounds *stack, uint32_t position)
{
	return position - stack->bottom - 1 < stack->size;
}

struct rt_track {
	struct rt_process_state *process;
	struct rt_written_thread thread;
	struct rt_block_builder block;
	bool block_is_open;
	size_t building_bytes;

	/* frames[0] matches nothing; frames[depth] is the innermost. */
	struct rt_frame *frames;
	size_t depth, capacity;
	uint64_t stack_id;
	/* No frame further in than this depth is RT_CALLEE_LEAVELESS. */
	size_t leaveless_depth;
	struct rt_async_stack async;
	struct rt_tail_jump tail_jump;

	/* Where the thread's outermost call was, to tell when its callers are known again. */
	bool has_root;
	uint32_t root_position;
	struct rt_stack_bounds own_stack, altstack;
	/* The fewest ticks for each event in any long run of them. */
	double fastest_pace;
	struct rt_trigger_poll trigger_poll;
	struct rt_tiny_watch tiny_watch;
	/* The event that is being applied is untimed, as are the ops that it makes. */
	bool is_in_untimed_event;
	/* Events with no site, by Rt__GapCause, not yet written as a gap. */
	uint64_t unplaced[RT__GAP_CAUSE__GAP_CORRUPT_RING + 1];
};

static inline struct rt_frame *rt_track_top(const struct rt_track *track)
{
	return &track->frames[track->depth];
}

/* 1 if the outermost frame stands for unknown callers, which has no position; else 0. */
static inline size_t rt_track_floor(const struct rt_track *track)
{
	return track->depth && rt_frame_function(&track->frames[1]) == RT_UNKNOWN_CALLERS;
}

/* Opens a block if need be, and makes room for `ops` and for `frames` more. */
RT_MUST_CHECK struct rt_error *rt_track_reserve(struct rt_track *track, size_t ops, size_t frames);

/* An op that changes no frame. */
RT_MUST_CHECK struct rt_error *rt_track_mark(struct rt_track *track, enum rt_op op, uint64_t ticks,
					     uint64_t detail);

/* These take the callee and the positions from `frame`, and for a resumed one its earlier slices.
 */
RT_MUST_CHECK struct rt_error *rt_track_enter(struct rt_track *track, const struct rt_frame *frame,
					      uint64_t ticks);
RT_MUST_CHECK struct rt_error *rt_track_reopen(struct rt_track *track, const struct rt_frame *frame,
					       enum rt_frame_origin origin, uint64_t ticks);

/* `exception` is a label, or NULL for a return. */
RT_MUST_CHECK struct rt_error *rt_track_leave(struct rt_track *track, uint64_t ticks,
					      const uint64_t *exception);

/* The frame at `depth`, with all up to `ticks` among its earlier slices. */
struct rt_frame rt_track_suspended_frame(const struct rt_track *track, size_t depth,
					 uint64_t ticks);

/* Closes frames until `depth` are left. */
RT_MUST_CHECK struct rt_error *rt_track_close_to(struct rt_track *track, size_t depth,
						 enum rt_close_reason reason, uint64_t ticks);

/* Starts an empty stack whose callers are not known. */
RT_MUST_CHECK struct rt_error *rt_track_lose_callers(struct rt_track *track, uint64_t ticks);

/* Closes every frame at the last op, and writes that `lost` events are missing up to `ticks`. */
RT_MUST_CHECK struct rt_error *rt_track_gap(struct rt_track *track, Rt__GapCause cause,
					    uint64_t lost, uint64_t ticks);

/* Writes the block if it is long enough, or if the recording holds too much memory. */
RT_MUST_CHECK struct rt_error *rt_track_write_if_full(struct rt_track *track);

/* Writes the block, however short, and gives up its memory. */
RT_MUST_CHECK struct rt_error *rt_track_write(struct rt_track *track);

/* After rt_track_write(): a block that gives its stack at `ticks`, which the caller holds. */
RT_MUST_CHECK struct rt_error *rt_track_snapshot(struct rt_track *track, uint64_t ticks,
						 struct rt_chunk **out);

void rt_track_destroy(struct rt_track *track);
