/* Output that is put together in memory, a few bytes at a time. stdio would take most of the time.
 */
#pragma once

#include <stdio.h>
#include <string.h>

#include "analyze/walker.h"

enum {
	/* Small enough to stay in a core's cache while the kernel copies it. */
	RT_BUFFER_BATCH = 1 << 17,
	/* Of a number, in decimal or as a varint. */
	RT_MOST_NUMBER_BYTES = 24,
};

/* Zero it and set `out`. What there is no memory for is dropped, and the next flush fails. */
struct rt_buffer {
	FILE *out;
	RT_VECTOR(char) bytes;
	bool lacked_memory;
};

void rt_buffer_free(struct rt_buffer *buffer);

/* Hands the bytes to `out`, which may then be written directly. The caller checks it for errors. */
RT_MUST_CHECK struct rt_error *rt_buffer_flush(struct rt_buffer *buffer);

/* Call it between records. */
RT_INLINE struct rt_error *rt_buffer_flush_if_full(struct rt_buffer *buffer)
{
	return RT_UNLIKELY(buffer->bytes.count >= RT_BUFFER_BATCH) ? rt_buffer_flush(buffer) : NULL;
}

/* The slow half of rt_buffer_room(). */
char *rt_buffer_grow(struct rt_buffer *buffer, size_t size);

/* Where up to `size` more bytes may be put, or NULL. rt_buffer_keep() is given their end. */
RT_INLINE char *rt_buffer_room(struct rt_buffer *buffer, size_t size)
{
	if (RT_UNLIKELY(buffer->bytes.capacity - buffer->bytes.count <= size))
		return rt_buffer_grow(buffer, size);
	return buffer->bytes.items + buffer->bytes.count;
}

RT_INLINE void rt_buffer_keep(struct rt_buffer *buffer, const char *end)
{
	buffer->bytes.count = (size_t)(end - buffer->bytes.items);
}

RT_INLINE void rt_buffer_add(struct rt_buffer *buffer, const void *bytes, size_t size)
{
	char *at = rt_buffer_room(buffer, size);
	if (at)
		rt_buffer_keep(buffer, mempcpy(at, bytes, size));
}

RT_INLINE void rt_buffer_add_text(struct rt_buffer *buffer, const char *text)
{
	rt_buffer_add(buffer, text, strlen(text));
}

/* The slow half of rt_buffer_add_count(). */
void rt_buffer_add_long_count(struct rt_buffer *buffer, uint64_t count);

/* In decimal. */
RT_INLINE void rt_buffer_add_count(struct rt_buffer *buffer, uint64_t count)
{
	if (count >= 100) {
		rt_buffer_add_long_count(buffer, count);
		return;
	}
	char *at = rt_buffer_room(buffer, 2);
	if (!at)
		return;
	/* No branch, as the length of a call is anyone's guess. */
	*at = (char)('0' + ((unsigned)count / 10));
	at += count >= 10;
	*at = (char)('0' + ((unsigned)count % 10));
	rt_buffer_keep(buffer, at + 1);
}

RT_INLINE void rt_buffer_add_signed(struct rt_buffer *buffer, int64_t number)
{
	char *at = rt_buffer_room(buffer, 1);
	if (!at)
		return;
	*at = '-';
	rt_buffer_keep(buffer, at + (number < 0));
	rt_buffer_add_count(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}
