/*
 * Protobuf's wire format with no schema. An input that is made of such fields after its first byte
 * is mutated field by field, so the sizes around a change stay true.
 */
#pragma once

#include "base/vector.h"
#include "fuzz/harness.h"

enum rt_field_kind {
	RT_FIELD_VARINT = 0,
	RT_FIELD_8_BYTES = 1,
	RT_FIELD_SIZED = 2,
	RT_FIELD_4_BYTES = 5,
};

struct rt_field {
	uint64_t number;
	enum rt_field_kind kind;
	/* A varint has a value, and each other kind has bytes. */
	uint64_t value;
	struct rt_bytes bytes;
};

typedef RT_VECTOR(uint8_t) rt_fuzz_buffer;

/* False, with `input` as it was, if no whole field is next. */
bool rt_field_take(struct rt_bytes *input, struct rt_field *out);

/* The value of the last varint with this number, or 0. */
uint64_t rt_field_value(struct rt_bytes input, uint64_t number);

void rt_field_put(rt_fuzz_buffer *out, const struct rt_field *field);
void rt_fuzz_put(rt_fuzz_buffer *out, const void *bytes, size_t size);

static inline struct rt_bytes rt_fuzz_contents(const rt_fuzz_buffer *buffer)
{
	return rt_bytes_of(buffer->items, buffer->count);
}
