#include "collect/stream.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "collect/pairing/jumps.h"
#include "collect/pairing/leaveless.h"
#include "proto/clock.h"

enum {
	/* Holes that are never filled are left by handlers that jump out of a hook. */
	MOST_HOLES = 16,
	/* Each hole in a row takes one more nested signal, so this many is the end. */
	EMPTY_RUN_AT_END = 16,
};

static const struct rt_ring *ring_of(const struct rt_stream *stream)
{
	return &stream->track.process->ring;
}

static struct rt_ring_thread *slot_of(const struct rt_stream *stream)
{
	return &ring_of(stream)->threads[stream->slot];
}

static uint32_t block_records(const struct rt_stream *stream)
{
	return ring_of(stream)->geometry.block_bytes / sizeof(struct rt_record);
}

static bool has_block(const struct rt_stream *stream)
{
	return stream->block < ring_of(stream)->geometry.blocks;
}

struct rt_error *rt_stream_open(struct rt_process_state *process, uint32_t slot, uint32_t thread_id,
				uint64_t start_ticks, struct rt_stream **out)
{
	struct rt_stream *stream = calloc(1, sizeof(*stream));
	if (!stream)
		return rt_error_no_memory();
	const volatile struct rt_ring_thread *shared = &process->ring.threads[slot];
	stream->slot = slot;
	stream->block = shared->first_block;
	stream->has_exited = shared->is_vfork_child;
	stream->track.process = process;
	stream->track.thread = (struct rt_written_thread){.id = thread_id, .tid = shared->tid};
	stream->track.block.columns.ticks = start_ticks;
	*out = stream;
	return NULL;
}

void rt_stream_free(struct rt_stream *stream)
{
	rt_track_destroy(&stream->track);
	rt_vector_free(&stream->holes);
	rt_vector_free(&stream->value_runs);
	rt_vector_free(&stream->caller_notes);
	rt_entry_stack_free(&stream->entry_stack);
	free(stream);
}

struct rt_error *rt_stream_check_name(struct rt_stream *stream)
{
	struct rt_written_thread *thread = &stream->track.thread;
	const uint64_t name[] = {slot_of(stream)->name[0], slot_of(stream)->name[1]};
	if (memcmp(thread->name, name, sizeof(thread->name) - 1) == 0)
		return NULL;
	memcpy(thread->name, name, sizeof(thread->name) - 1);
	rt_summarizer_rename(&stream->track.process->summarizer, thread);
	bool was_written = thread->described_in;
	thread->described_in = 0;
	return was_written ? rt_segment_writer_describe(stream->track.process->writer, thread)
			   : NULL;
}

/* Forgets a hole, and gives the record that has come into it, if any. */
static bool take_hole(struct rt_stream *stream, size_t at, struct rt_copied_record *record)
{
	struct rt_hole hole = stream->holes.items[at];
	bool filled = rt_ring_copy_records(ring_of(stream), hole.block, hole.index, 1, record);
	RT_VECTOR_REMOVE(&stream->holes, at, 1);

	bool still_needed = hole.block == stream->block;
	RT_VECTOR_EACH (other, &stream->holes)
		still_needed |= other->block == hole.block;
	if (!still_needed)
		rt_ring_free_block(ring_of(stream), hole.block, false, block_records(stream));
	return filled;
}

static void give_up_oldest_hole(struct rt_stream *stream)
{
	struct rt_copied_record record;
	if (take_hole(stream, 0, &record) && rt_record_kind(&record) <= RT_RECORD_ENTER)
		stream->track.unplaced[RT__GAP_CAUSE__GAP_RING_FULL]++;
}

static bool take_late_record(struct rt_stream *stream, uint64_t offset,
			     struct rt_copied_record *record)
{
	uint64_t number = offset / sizeof(struct rt_record);
	for (size_t i = 0; i < stream->holes.count; i++) {
		const struct rt_hole *hole = &stream->holes.items[i];
		if ((uint64_t)hole->block * block_records(stream) + hole->index == number)
			return take_hole(stream, i, record);
	}
	return false;
}

static struct rt_error *apply_gap(struct rt_stream *stream, uint64_t lost_so_far, uint64_t ticks)
{
	uint64_t lost = lost_so_far - MIN(stream->lost_so_far, lost_so_far);
	stream->lost_so_far += lost;
	stream->caller_notes.count = stream->value_runs.count = 0;
	rt_entry_stack_free(&stream->entry_stack);
	RT_TRY(rt_site_table_discount_unchosen(&stream->track.process->sites, &lost));
	return rt_track_gap(&stream->track, RT__GAP_CAUSE__GAP_RING_FULL, lost, ticks);
}

/* The fiber may have been suspended on a thread that we have not caught up with. */
static struct rt_error *apply_resume(struct rt_stream *stream, uint32_t serial, uint64_t ticks)
{
	struct rt_track *track = &stream->track;
	struct rt_parked_stack *stack = rt_parking_take_serial(&track->process->parking, serial);
	if (!stack && !stream->stop_waiting) {
		stream->blocked_at = ticks ?: 1;
		return NULL;
	}
	stream->stop_waiting = false;
	return rt_jump_resume(track, stack, ticks);
}

static struct rt_stack_bounds bounds_in(uint64_t payload)
{
	return (struct rt_stack_bounds){(uint32_t)payload,
					(payload >> 32) * (RT_STACK_SIZE_UNIT / RT_POSITION_UNIT)};
}

/*
 * A signal stack may be a local array, whose rounded top then reaches the position of the frame
 * that holds it. No handler is in the last unit, where the kernel puts its own frame.
 */
static struct rt_stack_bounds handler_bounds_in(uint64_t payload)
{
	struct rt_stack_bounds bounds = bounds_in(payload);
	if (bounds.size)
		bounds.size -= RT_STACK_SIZE_UNIT / RT_POSITION_UNIT;
	return bounds;
}

/* False for the notes that may come between a tail jump and the entry of its target. */
static bool settles_tail_jump(enum rt_record_kind kind)
{
	return kind != RT_NOTE_STALL && kind != RT_NOTE_PADDING && kind != RT_NOTE_GAP &&
	       kind != RT_NOTE_PROBE_COST && kind != RT_NOTE_UNTIMED_COST &&
	       kind != RT_NOTE_NATIVE_CALLERS && kind != RT_NOTE_MANAGED_CALLER;
}

static struct rt_error *apply_note(struct rt_stream *stream, const struct rt_copied_record *note)
{
	struct rt_track *track = &stream->track;
	uint64_t payload = note->word >> RT_PAYLOAD_SHIFT;
	if (rt_record_kind(note) == RT_NOTE_STACK_WORD ||
	    rt_record_kind(note) == RT_NOTE_OUTER_METHOD)
		return stream->caller_notes.count < RT_MAX_CALLER_NOTES
			       ? RT_VECTOR_PUSH(&stream->caller_notes, *note)
			       : NULL;
	if (rt_record_kind(note) == RT_NOTE_TAIL_JUMP)
		return rt_tail_jump_note(track, note);
	const struct rt_site *entered = NULL;
	if (rt_record_kind(note) == RT_NOTE_ENTRY_STACK)
		RT_TRY(rt_site_table_resolve(&track->process->sites, (uint32_t)payload, &entered));
	if (settles_tail_jump(rt_record_kind(note)))
		RT_TRY(rt_tail_jump_settle(track, entered));
	uint64_t ticks = rt_checked_ticks(track, note->ticks);
	/* A thread's first block starts at its first record. */
	if (!track->block_is_open && !track->block.columns.events && !track->depth)
		track->block.columns.ticks = ticks;

	switch (rt_record_kind(note)) {
	case RT_NOTE_STALL:
		if (!track->block.columns.events && !track->depth)
			return NULL;
		payload = MIN(payload, ticks - track->block.columns.ticks);
		RT_TRY(rt_tiny_suspect(track, ticks - track->block.columns.ticks - payload));
		RT_TRY(rt_wait_log_stall(&track->process->waits, track->thread.tid, ticks - payload,
					 ticks));
		return rt_tail_jump_stall(track, ticks, payload);
	case RT_NOTE_GAP:
		RT_TRY(apply_gap(stream, payload, ticks));
		return track->process->is_attached ? NULL : rt_track_lose_callers(track, ticks);
	case RT_NOTE_CALLERS:
		RT_TRY(rt_outer_frames_open(track, &stream->caller_notes, (uint32_t)payload,
					    ticks));
		rt_vector_free(&stream->caller_notes);
		return NULL;
	case RT_NOTE_CALLERS_RETURNED:
		return rt_leaveless_make_way(track, (uint32_t)payload);
	case RT_NOTE_NATIVE_CALLERS:
		RT_TRY(rt_entry_stack_add_native(&stream->entry_stack, track->process,
						 &stream->caller_notes, (uint32_t)payload));
		stream->caller_notes.count = 0;
		return NULL;
	case RT_NOTE_MANAGED_CALLER:
		return rt_entry_stack_add_managed(&stream->entry_stack, track->process,
						  (uint32_t)payload);
	case RT_NOTE_ENTRY_STACK:
		return rt_entry_stack_store(&stream->entry_stack, track, (uint32_t)payload, ticks);
	case RT_NOTE_PROBE_COST:
		rt_probe_cost_add_sample(&track->process->probe_cost,
					 (double)payload / RT_CALIBRATION_EVENTS);
		return NULL;
	case RT_NOTE_UNTIMED_COST:
		if (track->process->is_fast)
			rt_probe_cost_add_untimed_sample(&track->process->probe_cost,
							 (double)payload / RT_CALIBRATION_EVENTS);
		return NULL;
	case RT_NOTE_JUMP:
		stream->value_runs.count = 0;
		return rt_jump_to(track, (uint32_t)payload, true, ticks);
	case RT_NOTE_CATCH:
		stream->value_runs.count = 0;
		return rt_jump_catch(track, (uint32_t)payload, ticks);
	case RT_NOTE_SUSPEND:
		stream->value_runs.count = 0;
		return rt_jump_suspend(track, (uint32_t)payload, ticks);
	case RT_NOTE_RESUME:
		return apply_resume(stream, (uint32_t)payload, ticks);
	case RT_NOTE_ALTSTACK:
		track->altstack = handler_bounds_in(payload);
		return NULL;
	case RT_NOTE_OWN_STACK:
		track->own_stack = bounds_in(payload);
		return NULL;
	case RT_NOTE_THROWN_LEAVE:
		return rt_pair_thrown_leave(track, payload, ticks);
	case RT_NOTE_ASYNC_RESUME:
	case RT_NOTE_ASYNC_AWAIT:
	case RT_NOTE_ASYNC_BOXED:
	case RT_NOTE_ASYNC_DONE:
		RT_TRY(rt_async_note(track, note, stream->turn_until, &stream->turn_at));
		stream->blocked_at = stream->turn_at;
		return NULL;
	case RT_NOTE_FORK:
		return rt_jump_fork(track, payload);
	case RT_NOTE_THREAD_EXIT:
		stream->has_exited = true;
		return rt_track_close_to(track, 0, RT_CLOSE_UNWOUND, ticks);
	default:
		return NULL;
	}
}

static struct rt_error *pair(struct rt_stream *stream, const struct rt_copied_record *records,
			     size_t count, size_t *applied)
{
	return stream->track.process->values.sites
		       ? rt_pair_valued_events(&stream->track, &stream->value_runs, records, count,
					       applied)
		       : rt_pair_events(&stream->track, records, count, applied);
}

static struct rt_error *apply_late(struct rt_stream *stream, uint64_t offset)
{
	struct rt_copied_record record;
	if (!take_late_record(stream, offset, &record))
		return NULL;
	size_t applied;
	RT_TRY(pair(stream, &record, 1, &applied));
	if (applied)
		return NULL;
	/* It has been taken out of the ring, so it cannot wait. */
	stream->stop_waiting = rt_record_kind(&record) == RT_NOTE_RESUME;
	return apply_note(stream, &record);
}

/* Applies the block's records up to the first that is not there, or that has to wait. */
static struct rt_error *apply_present_records(struct rt_stream *stream)
{
	/* Little enough to stay in the first-level cache. */
	struct rt_copied_record records[256];
	size_t count;
	do {
		count = rt_ring_copy_records(ring_of(stream), stream->block, stream->index,
					     RT_COUNT(records), records);
		for (size_t done = 0, applied; done < count; done += applied) {
			RT_TRY(pair(stream, records + done, count - done, &applied));
			if (!applied) {
				const struct rt_copied_record *note = &records[done];
				RT_TRY(rt_record_kind(note) == RT_NOTE_LATE
					       ? apply_late(stream, note->word >> RT_PAYLOAD_SHIFT)
					       : apply_note(stream, note));
				if (stream->blocked_at)
					return NULL;
				applied = 1;
				/* One switch of fibers is as many ops as they have frames. */
				RT_TRY(rt_track_write_if_full(&stream->track));
			}
			stream->index += applied;
			stream->empty_run = 0;
			stream->progressed = true;
		}
	} while (count == RT_COUNT(records));
	return NULL;
}

static struct rt_error *skip_hole(struct rt_stream *stream)
{
	if (stream->holes.count == MOST_HOLES)
		give_up_oldest_hole(stream);
	stream->block_has_holes = true;
	return RT_VECTOR_PUSH(&stream->holes, (struct rt_hole){stream->block, stream->index++});
}

static void move_to_block(struct rt_stream *stream, uint32_t next)
{
	const struct rt_ring *ring = ring_of(stream);
	const struct rt_hole *newest =
		stream->holes.count ? &stream->holes.items[stream->holes.count - 1] : NULL;
	/* Even a block that is kept for its holes loses its link, or a chain could loop for ever.
	 */
	atomic_store_explicit(&ring->links[stream->block].next, 0, memory_order_relaxed);
	if (!newest || newest->block != stream->block)
		rt_ring_free_block(ring, stream->block,
				   !stream->block_has_holes &&
					   stream->index == block_records(stream),
				   stream->index);
	rt_ring_count_drained(ring);
	stream->block = next;
	stream->index = 0;
	stream->block_has_holes = false;
	stream->progressed = true;
}

/* Acquire: the records of a sealed block were stored before its link. */
static uint32_t next_link(const struct rt_stream *stream)
{
	return atomic_load_explicit(&ring_of(stream)->links[stream->block].next,
				    memory_order_acquire);
}

bool rt_stream_has_sealed_block(const struct rt_stream *stream)
{
	return has_block(stream) && next_link(stream);
}

bool rt_stream_is_current(const struct rt_stream *stream)
{
	return !stream->blocked_at && slot_of(stream)->lost_events <= stream->lost_so_far;
}

struct rt_error *rt_stream_count_drops(struct rt_stream *stream)
{
	/* Both before the link: a thread that has none yet will note the gap before all else. */
	uint64_t lost = slot_of(stream)->lost_events;
	uint64_t ticks = rt_ticks(stream->track.process->cycle_counter);
	bool is_at_gap = lost > stream->lost_so_far && has_block(stream) &&
			 stream->index == block_records(stream) && !next_link(stream);
	return is_at_gap ? apply_gap(stream, lost, ticks) : NULL;
}

static struct rt_error *drain_last_block(struct rt_stream *stream, enum rt_drain extent)
{
	const uint64_t began = rt_ticks(stream->track.process->cycle_counter);
	RT_TRY(apply_present_records(stream));
	RT_TRY(rt_tail_jump_settle_idle(&stream->track, began));
	while (extent == RT_DRAIN_LAST && !stream->blocked_at &&
	       stream->index < block_records(stream) && stream->empty_run < EMPTY_RUN_AT_END &&
	       !stream->track.process->runs_on) {
		stream->index++;
		stream->empty_run++;
		stream->block_has_holes = true;
		RT_TRY(apply_present_records(stream));
	}
	return NULL;
}

static struct rt_error *drain_sealed_block(struct rt_stream *stream)
{
	RT_TRY(apply_present_records(stream));
	while (!stream->blocked_at && stream->index < block_records(stream)) {
		RT_TRY(skip_hole(stream));
		RT_TRY(apply_present_records(stream));
	}
	return NULL;
}

struct rt_error *rt_stream_drain(struct rt_stream *stream, enum rt_drain extent)
{
	const struct rt_ring_geometry *geometry = &ring_of(stream)->geometry;
	/* For all of them, those that are there now: a writer may keep ahead for ever. */
	const uint32_t waiting = ring_of(stream)->header->backlog;
	const uint32_t budgets[] = {
		[RT_DRAIN_SEALED] = MIN(geometry->backlog_limit, 256),
		[RT_DRAIN_ALL] = MIN(waiting, geometry->blocks) + 1,
		[RT_DRAIN_LAST] = geometry->blocks,
	};
	uint32_t budget = budgets[extent];
	stream->progressed = false;
	stream->blocked_at = stream->turn_at = 0;
	for (; budget && has_block(stream) && !stream->blocked_at; budget--) {
		uint32_t next = next_link(stream);
		if (!next && extent != RT_DRAIN_SEALED)
			RT_TRY(drain_last_block(stream, extent));
		else if (next)
			RT_TRY(drain_sealed_block(stream));
		RT_TRY(rt_track_write_if_full(&stream->track));
		if (!next)
			break;
		if (!stream->blocked_at)
			move_to_block(stream, next - 1);
	}
	return NULL;
}

struct rt_error *rt_stream_end(struct rt_stream *stream, uint64_t ticks)
{
	struct rt_track *track = &stream->track;
	RT_TRY(rt_stream_check_name(stream));
	while (stream->holes.count)
		give_up_oldest_hole(stream);
	uint64_t lost = slot_of(stream)->lost_events;
	ticks = stream->has_exited ? 0 : ticks;
	if (lost > stream->lost_so_far)
		RT_TRY(apply_gap(stream, lost, ticks));
	if (!has_block(stream))
		RT_TRY(rt_track_gap(track, RT__GAP_CAUSE__GAP_CORRUPT_RING, 0, ticks));
	RT_TRY(rt_tail_jump_settle(track, NULL));
	RT_TRY(rt_async_abandon(track, RT_CLOSE_UNFINISHED, ticks));
	RT_TRY(rt_track_close_to(track, 0, RT_CLOSE_UNFINISHED, ticks));
	return rt_track_write(track);
}

void rt_stream_retire(struct rt_stream *stream)
{
	stream->track.process->async.lost_by_ended_threads += stream->lost_so_far;
	rt_ring_free_thread(ring_of(stream), stream->slot);
	if (has_block(stream))
		move_to_block(stream, UINT32_MAX);
}
