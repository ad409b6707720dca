#include "collect/drain.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/parallel.h"
#include "collect/async/async_turns.h"
#include "collect/pairing/jumps.h"
#include "collect/remarks.h"
#include "proto/clock.h"

static struct rt_error *open_stream(struct rt_drainer *drainer, uint32_t slot)
{
	struct rt_stream **stream = &drainer->slots.items[slot].stream;
	RT_TRY(rt_stream_open(&drainer->process, slot, ++drainer->last_thread_id,
			      drainer->start_ticks, stream));
	RT_TRY(rt_stream_check_name(*stream));
	struct rt_track *track = &(*stream)->track;
	if (!drainer->forked_tid || track->thread.tid != drainer->forked_tid)
		return NULL;
	drainer->forked_tid = 0;
	return drainer->fork ? rt_jump_inherit(track, drainer->fork, 0)
			     : rt_track_lose_callers(track, 0);
}

static struct rt_error *list_ready_streams(struct rt_drainer *drainer)
{
	const struct rt_ring *ring = &drainer->process.ring;
	uint32_t used = ring->header->thread_high_water;
	while (drainer->slots.count < MIN(used, ring->geometry.threads))
		RT_TRY(RT_VECTOR_PUSH(&drainer->slots, (struct rt_drained_slot){0}));

	drainer->ready.count = 0;
	for (uint32_t i = 0; i < drainer->slots.count; i++) {
		struct rt_drained_slot *slot = &drainer->slots.items[i];
		/* Acquire: the slot's fields, and a dead thread's last records, come before it. */
		uint32_t state =
			atomic_load_explicit(&ring->threads[i].state, memory_order_acquire);
		if (!slot->stream && state != RT_THREAD_FREE)
			RT_TRY(open_stream(drainer, i));
		slot->is_dead = state == RT_THREAD_DEAD;
		if (slot->stream && (slot->is_dead || drainer->extent != RT_DRAIN_SEALED ||
				     rt_stream_has_sealed_block(slot->stream)))
			RT_TRY(RT_VECTOR_PUSH(&drainer->ready, slot));
	}
	return NULL;
}

static struct rt_error *drain_one(void *context, size_t worker, size_t index)
{
	(void)worker;
	const struct rt_drainer *drainer = context;
	const struct rt_drained_slot *slot = drainer->ready.items[index];
	return rt_stream_drain(slot->stream, slot->is_dead ? RT_DRAIN_LAST : drainer->extent);
}

/* One core is enough, and takes least from the program, until it falls behind. */
static struct rt_error *drain_ready_streams(struct rt_drainer *drainer)
{
	const struct rt_ring *ring = &drainer->process.ring;
	uint64_t backlog_bytes = (uint64_t)ring->header->backlog * ring->geometry.block_bytes;
	bool is_behind = ring->header->backlog >= rt_ring_backlog_limit(ring) / 4 &&
			 backlog_bytes >= 1 << 20;
	drainer->process.tiny.was_behind |= is_behind;
	size_t count = drainer->ready.count;
	return rt_parallel_for(count, is_behind ? rt_parallel_workers(count) : 1, drain_one,
			       drainer);
}

static struct rt_error *retire(struct rt_drained_slot *slot)
{
	RT_TRY(rt_stream_end(slot->stream, 0));
	rt_stream_retire(slot->stream);
	rt_stream_free(RT_TAKE(slot->stream));
	return NULL;
}

/* Gives the stream that has waited longest for a fiber, or NULL. */
static struct rt_error *one_pass(struct rt_drainer *drainer, bool *progressed,
				 struct rt_stream **blocked)
{
	RT_TRY(list_ready_streams(drainer));
	RT_TRY(drain_ready_streams(drainer));
	*blocked = NULL;
	RT_VECTOR_EACH (slot, &drainer->ready) {
		struct rt_stream *stream = (*slot)->stream;
		*progressed |= stream->progressed;
		if (!stream->blocked_at && (*slot)->is_dead)
			RT_TRY(retire(*slot));
		else if (stream->blocked_at && !stream->turn_at &&
			 (!*blocked || stream->blocked_at < (*blocked)->blocked_at))
			*blocked = stream;
	}
	return NULL;
}

/* One pass, and the turns of async notes, before which every record that is there must be seen. */
static struct rt_error *pass_and_take_turns(struct rt_drainer *drainer, bool *progressed,
					    struct rt_stream **blocked)
{
	for (;;) {
		const uint64_t began = rt_ticks(drainer->process.cycle_counter);
		RT_TRY(one_pass(drainer, progressed, blocked));
		rt_async_look_for_losses(drainer, began);
		if (!rt_async_turn_is_due(drainer, UINT64_MAX))
			return NULL;
		if (drainer->extent == RT_DRAIN_SEALED) {
			drainer->extent = RT_DRAIN_ALL;
			continue;
		}
		RT_TRY(rt_async_take_turns(drainer, began, progressed));
		if (drainer->extent != RT_DRAIN_LAST)
			return NULL;
	}
}

/*
 * A fiber is suspended before it is resumed. So if the earliest resume still waits after two passes
 * over every record, its suspension was lost: one pass may have tried it before reaching that.
 */
struct rt_error *rt_drainer_round(struct rt_drainer *drainer, enum rt_drain extent,
				  bool *progressed)
{
	const uint64_t began = rt_ticks(drainer->process.cycle_counter);
	drainer->extent = extent;
	RT_TRY(rt_remarks_read(&drainer->process, &drainer->remarks_read));
	RT_TRY(rt_value_sites_answer(&drainer->process.values));
	RT_TRY(rt_jit_journal_drain(&drainer->jit, &drainer->process));
	RT_TRY(rt_wait_log_drain(&drainer->process.waits));
	uint64_t waiting_since = 0;
	for (int passes_waited = 0;;) {
		struct rt_stream *blocked;
		RT_TRY(pass_and_take_turns(drainer, progressed, &blocked));
		bool is_new = blocked && blocked->blocked_at != waiting_since;
		if (!blocked || (is_new && waiting_since > began && extent != RT_DRAIN_LAST))
			return NULL;
		passes_waited = is_new ? 0 : passes_waited + 1;
		waiting_since = blocked->blocked_at;
		blocked->stop_waiting = passes_waited >= 2;
		drainer->extent = MAX(extent, RT_DRAIN_ALL);
	}
}

struct rt_error *rt_drainer_write_blocks(struct rt_drainer *drainer)
{
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (!slot->stream)
			continue;
		RT_TRY(rt_stream_check_name(slot->stream));
		RT_TRY(rt_stream_count_drops(slot->stream));
		RT_TRY(rt_track_write(&slot->stream->track));
	}
	/* A window may end in the middle of a wait. */
	return rt_wait_log_write(&drainer->process.waits, drainer->process.flight != NULL);
}

struct rt_error *rt_drainer_write(struct rt_drainer *drainer)
{
	RT_TRY(rt_drainer_write_blocks(drainer));
	rt_tiny_sample(&drainer->process.tiny, &drainer->process.sites);
	RT_TRY(rt_jit_journal_write(&drainer->jit, &drainer->process));
	RT_TRY(rt_source_finder_start(&drainer->sources, &drainer->process.sites));
	RT_TRY(rt_summarizer_write(&drainer->process.summarizer));
	return rt_segment_writer_sync(drainer->process.writer);
}

struct rt_error *rt_drainer_end(struct rt_drainer *drainer, uint64_t ticks)
{
	bool progressed = false;
	RT_TRY(rt_drainer_round(drainer, RT_DRAIN_LAST, &progressed));
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (slot->stream)
			RT_TRY(rt_stream_end(slot->stream, ticks));
	}
	RT_TRY(rt_wait_log_write(&drainer->process.waits, true));
	RT_TRY(rt_jit_journal_write(&drainer->jit, &drainer->process));
	RT_TRY(rt_source_finder_finish(&drainer->sources, &drainer->process.sites));
	rt_remarks_judge_dotnet(&drainer->process);
	rt_remarks_judge_hooks(&drainer->process);
	Rt__Gap gap = RT__GAP__INIT;
	gap.cause = RT__GAP_CAUSE__GAP_LIMIT;
	gap.lost_events = drainer->process.ring.header->lost_without_thread;
	gap.start_ticks = drainer->start_ticks;
	gap.end_ticks = ticks;
	return gap.lost_events ? rt_process_write_gap(&drainer->process, NULL, &gap) : NULL;
}

void rt_drainer_destroy(struct rt_drainer *drainer)
{
	rt_error_free(rt_source_finder_wait(&drainer->sources));
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (slot->stream)
			rt_stream_free(slot->stream);
	}
	rt_async_calls_destroy(&drainer->process.async);
	rt_jit_journal_destroy(&drainer->jit);
	rt_vector_free(&drainer->slots);
	rt_vector_free(&drainer->ready);
	rt_fork_free(RT_TAKE(drainer->fork));
}
