/* A block or another timed message, framed and with its Thread, so that any segment can take it. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "base/cleanup.h"
#include "trace/write/frame_writer.h"

struct rt_written_thread;

/* When a message's subject began and ended, and the events that it reports as lost. */
struct rt_timing {
	uint64_t start_ticks, end_ticks;
	uint64_t losses;
};

/* Its frames never change, and any thread may hold it. */
struct rt_chunk {
	_Atomic unsigned holders;
	struct rt_timing timing;
	uint32_t events;
	/* Where a block's two frames begin. `columns_at` is 0 for any other message. */
	uint32_t events_at, columns_at;

	/* The history's own. */
	bool is_saved;
	TAILQ_ENTRY(rt_chunk) link;

	size_t size;
	uint8_t frames[];
};

/* Each is held. */
typedef RT_VECTOR(struct rt_chunk *) rt_chunks;

/* `thread` may be NULL for the second. The caller holds *out. */
RT_MUST_CHECK struct rt_error *rt_chunk_of_block(const struct rt_written_thread *thread,
						 Rt__Events *events, const Rt__Columns *columns,
						 struct rt_chunk **out);
RT_MUST_CHECK struct rt_error *rt_chunk_of_message(const struct rt_written_thread *thread,
						   Rt__MessageType type,
						   const ProtobufCMessage *message,
						   struct rt_timing timing, struct rt_chunk **out);

/* Of messages that have no time: those of `heading`, and one more. */
RT_MUST_CHECK struct rt_error *rt_chunk_of_frames(const struct rt_frames *heading,
						  Rt__MessageType type,
						  const ProtobufCMessage *last,
						  struct rt_chunk **out);

void rt_chunk_release(struct rt_chunk *chunk);
RT_DEFINE_CLEANUP(struct rt_chunk, rt_chunk_release)

uint64_t rt_chunks_size(const rt_chunks *chunks);

/* Skips those that are NULL, and empties the list. */
void rt_chunks_release(rt_chunks *chunks);

/* Of a block with the same thread as `sibling`. */
RT_MUST_CHECK struct rt_error *rt_chunk_beside(const struct rt_chunk *sibling,
					       const Rt__Events *events, const Rt__Columns *columns,
					       struct rt_chunk **out);
