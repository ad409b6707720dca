#include "trace/write/chunk.h"

#include "trace/format.h"
#include "trace/write/segment_writer.h"

/* It allocates exactly, and packs `last` in place. */
struct rt_error *rt_chunk_of_frames(const struct rt_frames *heading, Rt__MessageType type,
				    const ProtobufCMessage *last, struct rt_chunk **out)
{
	size_t size = heading->bytes.count + sizeof(struct rt_frame_header) +
		      protobuf_c_message_get_packed_size(last);
	RT_CLEANUP(rt_free) struct rt_chunk *chunk = malloc(sizeof(*chunk) + size);
	if (!chunk)
		return rt_error_no_memory();
	*chunk = (struct rt_chunk){.holders = 1, .size = size};
	struct rt_frames frames = {.bytes = {chunk->frames, .capacity = size}};
	RT_TRY(rt_frames_append(&frames, heading));
	RT_TRY(rt_frames_add(&frames, type, last));
	*out = RT_TAKE(chunk);
	return NULL;
}

static struct rt_error *add_thread(struct rt_frames *heading,
				   const struct rt_written_thread *thread)
{
	const Rt__Thread message = rt_written_thread_message(thread);
	return rt_frames_add(heading, RT__MESSAGE_TYPE__MESSAGE_THREAD, &message.base);
}

/* `heading` holds the Thread. */
static struct rt_error *assemble_block(struct rt_frames *heading, const Rt__Events *events,
				       const Rt__Columns *columns, struct rt_chunk **out)
{
	size_t events_at = heading->bytes.count;
	RT_TRY(rt_frames_add(heading, RT__MESSAGE_TYPE__MESSAGE_EVENTS, &events->base));
	RT_TRY(rt_chunk_of_frames(heading, RT__MESSAGE_TYPE__MESSAGE_COLUMNS, &columns->base, out));
	(*out)->timing = (struct rt_timing){events->start_ticks, events->end_ticks, 0};
	(*out)->events = events->event_count;
	(*out)->events_at = events_at;
	(*out)->columns_at = heading->bytes.count;
	return NULL;
}

struct rt_error *rt_chunk_of_block(const struct rt_written_thread *thread, Rt__Events *events,
				   const Rt__Columns *columns, struct rt_chunk **out)
{
	RT_CLEANUP(rt_frames_free) struct rt_frames heading = {0};
	RT_TRY(add_thread(&heading, thread));
	events->thread = thread->id;
	return assemble_block(&heading, events, columns, out);
}

struct rt_error *rt_chunk_of_message(const struct rt_written_thread *thread, Rt__MessageType type,
				     const ProtobufCMessage *message, struct rt_timing timing,
				     struct rt_chunk **out)
{
	RT_CLEANUP(rt_frames_free) struct rt_frames heading = {0};
	if (thread)
		RT_TRY(add_thread(&heading, thread));
	RT_TRY(rt_chunk_of_frames(&heading, type, message, out));
	(*out)->timing = timing;
	return NULL;
}

void rt_chunk_release(struct rt_chunk *chunk)
{
	if (!--chunk->holders)
		free(chunk);
}

uint64_t rt_chunks_size(const rt_chunks *chunks)
{
	uint64_t bytes = 0;
	RT_VECTOR_EACH (chunk, chunks)
		bytes += (*chunk)->size;
	return bytes;
}

void rt_chunks_release(rt_chunks *chunks)
{
	RT_VECTOR_EACH (chunk, chunks)
		rt_chunk_release_at(chunk);
	rt_vector_free(chunks);
}

struct rt_error *rt_chunk_beside(const struct rt_chunk *sibling, const Rt__Events *events,
				 const Rt__Columns *columns, struct rt_chunk **out)
{
	const struct rt_frames thread = {
		.bytes = {(uint8_t *)sibling->frames, sibling->events_at, 0}};
	RT_CLEANUP(rt_frames_free) struct rt_frames heading = {0};
	RT_TRY(rt_frames_append(&heading, &thread));
	return assemble_block(&heading, events, columns, out);
}
