#include "export/protobuf.h"

#include "base/text.h"

void rt_pb_close_long(struct rt_buffer *buffer, size_t start)
{
	size_t end = buffer->bytes.count;
	rt_pb_varint(buffer, end - start);
	if (buffer->lacked_memory)
		return;
	/* The length moves from after the bytes to before them, where one byte was left for it. */
	char length[RT_MOST_NUMBER_BYTES];
	size_t length_size = buffer->bytes.count - end;
	char *items = buffer->bytes.items;
	memcpy(length, items + end, length_size);
	memmove(items + start - 1 + length_size, items + start, end - start);
	memcpy(items + start - 1, length, length_size);
	buffer->bytes.count--;
}

void rt_pb_text(struct rt_buffer *buffer, unsigned field, const char *text)
{
	size_t start = rt_pb_open(buffer, field);
	/* An escape is four bytes for one. */
	size_t most = (4 * strlen(text)) + 1;
	char *at = rt_buffer_room(buffer, most);
	FILE *stream = at ? fmemopen(at, most, "w") : NULL;
	if (!stream) {
		buffer->lacked_memory = true;
		return;
	}
	rt_write_text(stream, text);
	rt_buffer_keep(buffer, at + ftell(stream));
	buffer->lacked_memory |= fclose(stream) != 0;
	rt_pb_close(buffer, start);
}
