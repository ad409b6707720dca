/*
 * Takes little-endian fields off the front of a buffer. A read past the end sets `failed` and gives
 * zero, as does every read after it, so a run of reads needs one check.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rt_bytes {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct rt_bytes rt_bytes_of(const void *start, size_t size)
{
	return (struct rt_bytes){.at = start, .left = size};
}

static inline struct rt_bytes rt_bytes_fail(struct rt_bytes *bytes)
{
	return *bytes = (struct rt_bytes){.failed = true};
}

static inline struct rt_bytes rt_bytes_take(struct rt_bytes *bytes, uint64_t size)
{
	if (bytes->failed || size > bytes->left)
		return rt_bytes_fail(bytes);
	struct rt_bytes taken = rt_bytes_of(bytes->at, size);
	if (size)
		*bytes = rt_bytes_of(bytes->at + size, bytes->left - size);
	return taken;
}

static inline struct rt_bytes rt_bytes_from(struct rt_bytes bytes, uint64_t offset)
{
	rt_bytes_take(&bytes, offset);
	return bytes;
}

/* `width` is at most 8. */
static inline uint64_t rt_bytes_number(struct rt_bytes *bytes, size_t width)
{
	struct rt_bytes field = rt_bytes_take(bytes, width);
	uint64_t value = 0;
	for (size_t i = 0; i < field.left; i++)
		value |= (uint64_t)field.at[i] << 8 * i;
	return value;
}

static inline uint64_t rt_bytes_number_at(struct rt_bytes bytes, uint64_t offset, size_t width)
{
	rt_bytes_take(&bytes, offset);
	return rt_bytes_number(&bytes, width);
}

/* A compressed integer of ECMA-335 II.23.2: big-endian, in 1, 2 or 4 bytes. */
static inline uint32_t rt_bytes_compressed(struct rt_bytes *bytes)
{
	uint32_t value = rt_bytes_number(bytes, 1);
	if (value < 0x80)
		return value;
	if (value >= 0xe0)
		rt_bytes_fail(bytes);
	int more = value < 0xc0 ? 1 : 3;
	for (value &= 0x3f; more; more--)
		value = value << 8 | rt_bytes_number(bytes, 1);
	return bytes->failed ? 0 : value;
}

/* The signed form: 7, 14 or 29 bits of two's complement, rotated so that the sign comes last. */
static inline int32_t rt_bytes_signed_compressed(struct rt_bytes *bytes)
{
	size_t before = bytes->left;
	uint32_t rotated = rt_bytes_compressed(bytes);
	size_t width = before - bytes->left;
	static const int32_t signs[] = {[1] = 1 << 6, [2] = 1 << 13, [4] = 1 << 28};
	int32_t sign = bytes->failed ? 0 : signs[width];
	return (int32_t)(rotated >> 1) - (rotated & 1 ? sign : 0);
}
