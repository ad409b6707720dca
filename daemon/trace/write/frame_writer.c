#include "trace/write/frame_writer.h"

#include "base/cleanup.h"
#include "trace/format.h"

static struct rt_error *add_bytes(struct rt_frames *frames, const void *bytes, size_t size)
{
	if (!size)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&frames->bytes, frames->bytes.count + size));
	memcpy(frames->bytes.items + frames->bytes.count, bytes, size);
	frames->bytes.count += size;
	return NULL;
}

struct rt_error *rt_frames_add(struct rt_frames *frames, Rt__MessageType type,
			       const ProtobufCMessage *message)
{
	struct rt_frame_header header = {
		.size = (uint32_t)protobuf_c_message_get_packed_size(message),
		.type = type,
	};
	size_t end = frames->bytes.count + sizeof(header) + header.size;
	RT_TRY(RT_VECTOR_RESERVE(&frames->bytes, end));
	uint8_t *frame = frames->bytes.items + frames->bytes.count;
	protobuf_c_message_pack(message, frame + sizeof(header));
	header.checksum = rt_frame_checksum(&header, frame + sizeof(header));
	memcpy(frame, &header, sizeof(header));
	frames->bytes.count = end;
	return NULL;
}

struct rt_error *rt_frames_append(struct rt_frames *frames, const struct rt_frames *more)
{
	return add_bytes(frames, more->bytes.items, more->bytes.count);
}

struct rt_error *rt_frames_add_file_header(struct rt_frames *frames, uint32_t required_features)
{
	struct rt_file_header header = {.version = RT_TRACE_VERSION,
					.required_features = required_features};
	memcpy(header.magic, RT_TRACE_MAGIC, sizeof(header.magic));
	return add_bytes(frames, &header, sizeof(header));
}

uint32_t rt_required_features(const Rt__Process *process)
{
	return (process->is_fast ? RT_TRACE_FEATURE_UNTIMED : 0) |
	       (process->is_summary ? RT_TRACE_FEATURE_SUMMARY : 0);
}

struct rt_error *rt_frame_writer_open(struct rt_frame_writer *writer, struct rt_output *output,
				      int fd, uint32_t required_features)
{
	*writer = (struct rt_frame_writer){.output = output, .fd = fd, .failure = fd < 0 ? -fd : 0};
	return rt_frames_add_file_header(&writer->filling, required_features);
}

uint64_t rt_frame_writer_size(const struct rt_frame_writer *writer)
{
	return writer->stored_bytes + writer->writing.bytes.count + writer->filling.bytes.count;
}

static void empty(struct rt_frames *frames)
{
	frames->bytes.count = 0;
	frames->events = frames->losses = frames->first_ticks = 0;
}

static void drop(struct rt_frame_writer *writer, struct rt_frames *frames)
{
	writer->dropped_events += frames->events;
	writer->dropped_losses += frames->losses;
	writer->dropped_from_ticks = writer->dropped_from_ticks ?: frames->first_ticks;
	empty(frames);
}

static void await_write(struct rt_frame_writer *writer)
{
	if (!writer->writing.bytes.count)
		return;
	int failure = rt_output_await(writer->output, &writer->write);
	if (failure) {
		writer->failure = writer->failure ?: failure;
		drop(writer, &writer->writing);
		/* If this fails too, readers find the file cut. */
		(void)!ftruncate(writer->fd, (off_t)writer->stored_bytes);
	} else {
		writer->stored_bytes += writer->writing.bytes.count;
	}
	empty(&writer->writing);
}

/* One write at a time, so that a file never has a hole before its end. */
static void start_write(struct rt_frame_writer *writer)
{
	struct rt_frames spare = writer->writing;
	writer->writing = writer->filling;
	writer->filling = spare;
	writer->write = (struct rt_write){
		.fd = writer->fd,
		.bytes = writer->writing.bytes.items,
		.size = writer->writing.bytes.count,
		.offset = writer->stored_bytes,
	};
	rt_output_start(writer->output, &writer->write);
}

void rt_frame_writer_flush(struct rt_frame_writer *writer)
{
	await_write(writer);
	if (writer->failure)
		drop(writer, &writer->filling);
	else if (writer->filling.bytes.count)
		start_write(writer);
}

void rt_frame_writer_sync(struct rt_frame_writer *writer)
{
	rt_frame_writer_flush(writer);
	await_write(writer);
}

void rt_frame_writer_sync_last(struct rt_frame_writer *writer)
{
	await_write(writer);
	if (writer->stored_bytes && writer->filling.bytes.count)
		start_write(writer);
	rt_frame_writer_sync(writer);
}

void rt_frame_writer_close(struct rt_frame_writer *writer)
{
	await_write(writer);
	rt_close_fd(&writer->fd);
	rt_vector_free(&writer->filling.bytes);
	rt_vector_free(&writer->writing.bytes);
}
