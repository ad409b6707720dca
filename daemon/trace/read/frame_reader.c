#include "trace/read/frame_reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
	/* Enough for the small frames between two blocks, so that listing one takes one read. */
	READ_AHEAD = 1024,
	/* No message that a writer makes grows by more than this when it is unpacked. */
	BUDGET_PER_BYTE = 48,
	/* But for a signature, whose parameters may have neither name nor type. */
	MIN_BUDGET = 64 << 10,
	MAX_BUDGET = 2 * RT_MAX_MESSAGE_BYTES,
};

struct budget {
	size_t left;
	bool out_of_memory;
};

struct rt_error *rt_error_damaged(void)
{
	return rt_error_system(RT_BYTES_DAMAGED, "the trace is damaged");
}

static struct rt_error *error_cut(void)
{
	return rt_error_system(RT_BYTES_CUT, "the trace is cut");
}

static void close_file(struct rt_frame_reader *reader)
{
	if (reader->path)
		close(reader->fd);
	reader->path = NULL;
	reader->window.count = 0;
}

struct rt_error *rt_frame_reader_open(struct rt_frame_reader *reader, const char *path)
{
	close_file(reader);
	/* Without O_NONBLOCK, a FIFO would keep us waiting. */
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return rt_error_system(errno, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return rt_error_system(RT_BYTES_FOREIGN, "%s is not a file", path);
	reader->path = path;
	reader->fd = rt_take_fd(&fd);
	reader->size = (uint64_t)status.st_size;
	return NULL;
}

void rt_frame_reader_close(struct rt_frame_reader *reader)
{
	close_file(reader);
	rt_vector_free(&reader->window);
}

static struct rt_error *fill_window(struct rt_frame_reader *reader, uint64_t offset, size_t size)
{
	size_t wanted = MAX(size, READ_AHEAD);
	reader->window.count = 0;
	reader->window_offset = offset;
	RT_TRY(RT_VECTOR_RESERVE(&reader->window, wanted));
	while (reader->window.count < size) {
		size_t have = reader->window.count;
		ssize_t got = pread(reader->fd, reader->window.items + have, wanted - have,
				    (off_t)(offset + have));
		if (got < 0)
			return rt_error_system(errno, "cannot read %s", reader->path);
		if (got == 0)
			return error_cut();
		reader->window.count += (size_t)got;
	}
	return NULL;
}

/* The bytes hold until the next read. */
static struct rt_error *read_bytes(struct rt_frame_reader *reader, uint64_t offset, size_t size,
				   const uint8_t **bytes)
{
	if (!reader->window.count || offset < reader->window_offset ||
	    offset + size > reader->window_offset + reader->window.count)
		RT_TRY(fill_window(reader, offset, size));
	*bytes = reader->window.items + (offset - reader->window_offset);
	return NULL;
}

struct rt_error *rt_read_file_header(struct rt_frame_reader *reader)
{
	struct rt_file_header header;
	size_t size = MIN(reader->size, sizeof(header));
	const uint8_t *bytes;
	RT_TRY(read_bytes(reader, 0, size, &bytes));
	if (memcmp(bytes, RT_TRACE_MAGIC, MIN(size, sizeof(header.magic))) != 0)
		return rt_error_system(RT_BYTES_FOREIGN, "%s is not a trace", reader->path);
	if (size < sizeof(header))
		return error_cut();

	memcpy(&header, bytes, sizeof(header));
	if (header.version > RT_TRACE_VERSION)
		return rt_error_new("%s is from a newer version: its format is %u, and this "
				    "ringtrace reads up to %d; upgrade ringtrace to read it",
				    reader->path, header.version, RT_TRACE_VERSION);
	uint32_t unknown = header.required_features & ~(uint32_t)RT_TRACE_KNOWN_FEATURES;
	if (unknown)
		return rt_error_new("%s requires features of a newer version (0x%x); upgrade "
				    "ringtrace to read it",
				    reader->path, unknown);
	return header.version ? NULL : rt_error_damaged();
}

struct rt_error *rt_read_frame_header(struct rt_frame_reader *reader, uint64_t offset,
				      struct rt_frame_header *header)
{
	const uint8_t *bytes;
	RT_TRY(read_bytes(reader, offset, sizeof(*header), &bytes));
	memcpy(header, bytes, sizeof(*header));
	if (header->size > RT_MAX_MESSAGE_BYTES)
		return rt_error_damaged();
	return offset + sizeof(*header) + header->size > reader->size ? error_cut() : NULL;
}

static void *allocate_from_budget(void *context, size_t size)
{
	struct budget *budget = context;
	if (size > budget->left)
		return NULL;
	budget->left -= size;
	void *memory = malloc(size);
	budget->out_of_memory |= !memory;
	return memory;
}

static void free_from_budget(void *context, void *memory)
{
	(void)context;
	free(memory);
}

struct rt_error *rt_read_message(struct rt_frame_reader *reader, uint64_t offset,
				 const struct rt_frame_header *header,
				 const ProtobufCMessageDescriptor *descriptor,
				 ProtobufCMessage **message)
{
	const uint8_t *bytes;
	RT_TRY(read_bytes(reader, offset + sizeof(*header), header->size, &bytes));
	if (rt_frame_checksum(header, bytes) != header->checksum)
		return rt_error_damaged();
	return descriptor ? rt_message_unpack(descriptor, bytes, header->size, message) : NULL;
}

struct rt_error *rt_message_unpack(const ProtobufCMessageDescriptor *descriptor,
				   const uint8_t *bytes, size_t size, ProtobufCMessage **message)
{
	size_t allowed = MIN_BUDGET + (size * BUDGET_PER_BYTE);
	struct budget budget = {.left = MIN(allowed, MAX_BUDGET)};
	ProtobufCAllocator allocator = {allocate_from_budget, free_from_budget, &budget};
	*message = protobuf_c_message_unpack(descriptor, &allocator, size, bytes);
	if (*message)
		return NULL;
	return budget.out_of_memory ? rt_error_no_memory() : rt_error_damaged();
}

void rt_message_free(ProtobufCMessage *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}
