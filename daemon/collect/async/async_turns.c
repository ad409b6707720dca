#include "collect/async/async_turns.h"

#include <sys/param.h>

#include "proto/clock.h"

/*
 * About a second. A thread that owes an identity for longer is held up in the program's own code,
 * which may be waiting for the ring.
 */
#define PATIENCE_TICKS ((uint64_t)1 << 31)

bool rt_async_turn_is_due(const struct rt_drainer *drainer, uint64_t ticks)
{
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (slot->stream && slot->stream->turn_at && slot->stream->turn_at <= ticks)
			return true;
	}
	return false;
}

/* A thread tells of a gap only after it, and others may resume its calls meanwhile. */
void rt_async_look_for_losses(struct rt_drainer *drainer, uint64_t ticks)
{
	struct rt_process_state *process = &drainer->process;
	struct rt_async_calls *calls = &process->async;
	uint64_t lost = process->ring.header->lost_without_thread + calls->lost_by_ended_threads;
	RT_VECTOR_EACH (slot, &drainer->slots) {
		if (slot->stream)
			lost += process->ring.threads[slot->stream->slot].lost_events;
	}
	if (lost != calls->lost_at_last_look) {
		if (!calls->lossy_until)
			calls->lossy_from = calls->last_look_ticks;
		calls->lossy_until = rt_ticks(process->cycle_counter);
	}
	calls->lost_at_last_look = lost;
	calls->last_look_ticks = ticks;
}

/* Gives the stream that has stopped at the earliest note, and lowers `*until` to the next. */
static struct rt_stream *find_earliest(struct rt_drainer *drainer, uint64_t *until)
{
	const uint64_t now = *until;
	struct rt_stream *earliest = NULL;
	bool awaits_identity = false;
	RT_VECTOR_EACH (slot, &drainer->slots) {
		struct rt_stream *stream = slot->stream;
		if (stream && !stream->turn_at) {
			uint64_t since = rt_async_unboxed_since(&stream->track);
			awaits_identity |= since && since + PATIENCE_TICKS > now && !slot->is_dead;
		} else if (stream && earliest && earliest->turn_at <= stream->turn_at) {
			*until = MIN(*until, stream->turn_at);
		} else if (stream) {
			*until = earliest ? MIN(*until, earliest->turn_at) : *until;
			earliest = stream;
		}
	}
	drainer->process.async.awaits_identity =
		awaits_identity && drainer->extent != RT_DRAIN_LAST;
	return earliest;
}

struct rt_error *rt_async_take_turns(struct rt_drainer *drainer, uint64_t ticks, bool *progressed)
{
	for (;;) {
		uint64_t until = drainer->extent == RT_DRAIN_LAST ? UINT64_MAX : ticks;
		struct rt_stream *stream = find_earliest(drainer, &until);
		if (!stream || stream->turn_at > until)
			return NULL;
		const uint64_t place = stream->turn_at;
		stream->turn_until = until;
		RT_TRY(rt_stream_drain(stream, drainer->slots.items[stream->slot].is_dead
						       ? RT_DRAIN_LAST
						       : drainer->extent));
		stream->turn_until = 0;
		*progressed |= stream->progressed;
		if (!stream->progressed && stream->turn_at == place)
			return NULL;
	}
}
