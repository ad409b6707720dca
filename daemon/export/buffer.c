#include "export/buffer.h"

#include <endian.h>

enum {
	EIGHT_DIGITS = 100000000
};

static const uint64_t ascii_zeros = 0x3030303030303030;

void rt_buffer_free(struct rt_buffer *buffer)
{
	rt_vector_free(&buffer->bytes);
}

struct rt_error *rt_buffer_flush(struct rt_buffer *buffer)
{
	if (buffer->lacked_memory)
		return rt_error_no_memory();
	if (buffer->bytes.count)
		fwrite(buffer->bytes.items, 1, buffer->bytes.count, buffer->out);
	buffer->bytes.count = 0;
	return NULL;
}

char *rt_buffer_grow(struct rt_buffer *buffer, size_t size)
{
	struct rt_error *err = RT_VECTOR_RESERVE(&buffer->bytes, buffer->bytes.count + size + 1);
	if (!err)
		return buffer->bytes.items + buffer->bytes.count;
	rt_error_free(err);
	buffer->lacked_memory = true;
	return NULL;
}

/*
 * A digit in each byte, the first in the lowest. The number is halved into lanes of four digits,
 * two and one, and each multiplication divides all the lanes at once: by 100, and then by 10.
 */
RT_INLINE uint64_t eight_digits(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = (fours * 5243 >> 19) & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
	return tens | (twos - tens * 10) << 8;
}

/* Stores eight bytes, whatever it keeps. */
RT_INLINE char *put_digits(char *at, uint64_t number, bool leads)
{
	uint64_t digits = eight_digits((uint32_t)number);
	unsigned zeros = leads ? (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8 : 0;
	uint64_t text = htole64((digits | ascii_zeros) >> 8 * zeros);
	memcpy(at, &text, sizeof(text));
	return at + sizeof(text) - zeros;
}

void rt_buffer_add_long_count(struct rt_buffer *buffer, uint64_t count)
{
	char *at = rt_buffer_room(buffer, RT_MOST_NUMBER_BYTES);
	if (!at)
		return;
	uint64_t upper = count / EIGHT_DIGITS;
	if (RT_UNLIKELY(upper >= EIGHT_DIGITS))
		at = put_digits(at, upper / EIGHT_DIGITS, true);
	if (upper)
		at = put_digits(at, upper % EIGHT_DIGITS, upper < EIGHT_DIGITS);
	rt_buffer_keep(buffer, put_digits(at, count % EIGHT_DIGITS, !upper));
}
