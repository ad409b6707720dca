/*
 * Writes protobuf fields one at a time. protobuf-c packs a whole message from a struct, which
 * neither streams a profile nor keeps up with millions of events.
 */
#pragma once

#include "export/buffer.h"

enum {
	RT_PB_VARINT = 0,
	RT_PB_FIXED64 = 1,
	RT_PB_DELIMITED = 2,
};

/* A bare number, as in a packed field. */
RT_INLINE void rt_pb_varint(struct rt_buffer *buffer, uint64_t value)
{
	char *at = rt_buffer_room(buffer, RT_MOST_NUMBER_BYTES);
	if (!at)
		return;
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	rt_buffer_keep(buffer, at);
}

/* For any integer, bool or enum, except the zigzag and fixed kinds. */
RT_INLINE void rt_pb_number(struct rt_buffer *buffer, unsigned field, uint64_t value)
{
	rt_pb_varint(buffer, field << 3 | RT_PB_VARINT);
	rt_pb_varint(buffer, value);
}

/* Begins a message or a packed field. Give the result to rt_pb_close() before any flush. */
RT_INLINE size_t rt_pb_open(struct rt_buffer *buffer, unsigned field)
{
	rt_pb_varint(buffer, field << 3 | RT_PB_DELIMITED);
	rt_pb_varint(buffer, 0);
	return buffer->bytes.count;
}

/* The slow half of rt_pb_close(), for a length of more than one byte. */
void rt_pb_close_long(struct rt_buffer *buffer, size_t start);

RT_INLINE void rt_pb_close(struct rt_buffer *buffer, size_t start)
{
	size_t size = buffer->bytes.count - start;
	if (RT_UNLIKELY(size >= 0x80 || buffer->lacked_memory))
		rt_pb_close_long(buffer, start);
	else
		buffer->bytes.items[start - 1] = (char)size;
}

/* A string must be UTF-8, and readers print it: it is escaped as for a terminal. */
void rt_pb_text(struct rt_buffer *buffer, unsigned field, const char *text);
