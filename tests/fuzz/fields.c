#include "fuzz/fields.h"

#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"

enum {
	/* Past all that a schema has. */
	NUMBER_LIMIT = 128,
	MOST_GROWTH = 64,
};

static uint64_t take_varint(struct rt_bytes *input)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = rt_bytes_number(input, 1);
		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	rt_bytes_fail(input);
	return 0;
}

bool rt_field_take(struct rt_bytes *input, struct rt_field *out)
{
	struct rt_bytes rest = *input;
	uint64_t key = take_varint(&rest);
	*out = (struct rt_field){.number = key >> 3, .kind = key & 7};
	if (out->kind == RT_FIELD_VARINT)
		out->value = take_varint(&rest);
	else if (out->kind == RT_FIELD_SIZED)
		out->bytes = rt_bytes_take(&rest, take_varint(&rest));
	else if (out->kind == RT_FIELD_8_BYTES || out->kind == RT_FIELD_4_BYTES)
		out->bytes = rt_bytes_take(&rest, out->kind == RT_FIELD_8_BYTES ? 8 : 4);
	else
		return false;
	if (rest.failed || !out->number)
		return false;
	*input = rest;
	return true;
}

uint64_t rt_field_value(struct rt_bytes input, uint64_t number)
{
	uint64_t value = 0;
	for (struct rt_field field; rt_field_take(&input, &field);)
		value = field.number == number ? field.value : value;
	return value;
}

void rt_fuzz_put(rt_fuzz_buffer *out, const void *bytes, size_t size)
{
	if (!size)
		return;
	RT_REQUIRE_OK(RT_VECTOR_RESERVE(out, out->count + size));
	memcpy(out->items + out->count, bytes, size);
	out->count += size;
}

static void put_varint(rt_fuzz_buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		rt_fuzz_put(out, &(uint8_t){value | 0x80}, 1);
	rt_fuzz_put(out, &(uint8_t){value}, 1);
}

void rt_field_put(rt_fuzz_buffer *out, const struct rt_field *field)
{
	put_varint(out, field->number << 3 | field->kind);
	if (field->kind == RT_FIELD_VARINT)
		put_varint(out, field->value);
	if (field->kind == RT_FIELD_SIZED)
		put_varint(out, field->bytes.left);
	rt_fuzz_put(out, field->bytes.at, field->bytes.left);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t max_size, unsigned seed);

static size_t below(unsigned *seed, size_t limit)
{
	return (size_t)rand_r(seed) % limit;
}

/* 0 unless there are only whole fields. */
static size_t count_fields(struct rt_bytes input)
{
	size_t count = 0;
	for (struct rt_field field; rt_field_take(&input, &field) && field.number < NUMBER_LIMIT;)
		count++;
	return input.left ? 0 : count;
}

/* Takes the first `count` fields. */
static struct rt_bytes take_fields(struct rt_bytes *input, size_t count)
{
	struct rt_bytes start = *input;
	for (struct rt_field field; count && rt_field_take(input, &field);)
		count--;
	return rt_bytes_of(start.at, start.left - input->left);
}

static uint64_t mutate_value(uint64_t value, unsigned *seed)
{
	switch (below(seed, 5)) {
	case 0:
		return below(seed, 64);
	case 1:
		return value + below(seed, 9) - 4;
	case 2:
		return ((uint64_t)2 << below(seed, 64)) - below(seed, 3);
	case 3:
		return value ^ (uint64_t)1 << below(seed, 64);
	default:
		LLVMFuzzerMutate((uint8_t *)&value, sizeof(value), sizeof(value));
		return value;
	}
}

static void mutate_bytes(struct rt_bytes bytes, bool keeps_size, rt_fuzz_buffer *out)
{
	size_t room = MAX(bytes.left, 1) + (keeps_size ? 0 : MOST_GROWTH);
	RT_CLEANUP(rt_free) uint8_t *copy = calloc(room, 1);
	RT_REQUIRE(copy);
	if (bytes.left)
		memcpy(copy, bytes.at, bytes.left);
	size_t size = LLVMFuzzerMutate(copy, bytes.left, room);
	rt_fuzz_put(out, copy, keeps_size ? bytes.left : size);
}

static void add_field(rt_fuzz_buffer *out, unsigned *seed)
{
	struct rt_field field = {.number = 1 + below(seed, below(seed, 4) ? 12 : 40)};
	if (below(seed, 2))
		field.value = mutate_value(0, seed);
	else
		field.kind = RT_FIELD_SIZED;
	rt_field_put(out, &field);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes bytes of the input. */
static void mutate(struct rt_bytes input, rt_fuzz_buffer *out, unsigned *seed)
{
	size_t count = count_fields(input);
	if (!input.left && below(seed, 2)) {
		add_field(out, seed);
		return;
	}
	if (!count || !below(seed, 32)) {
		mutate_bytes(input, input.left && below(seed, 2), out);
		return;
	}
	struct rt_bytes all = input, before = take_fields(&input, below(seed, count));
	rt_fuzz_put(out, before.at, before.left);
	struct rt_field field;
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer changed = {0};
	switch (below(seed, 16)) {
	case 0:
		take_fields(&input, 1 + below(seed, 2));
		break;
	case 1:
		take_fields(&all, below(seed, count));
		before = take_fields(&all, 1 + below(seed, 2));
		rt_fuzz_put(out, before.at, before.left);
		break;
	case 2:
		add_field(out, seed);
		break;
	default:
		RT_REQUIRE(rt_field_take(&input, &field));
		if (field.kind == RT_FIELD_VARINT)
			field.value = mutate_value(field.value, seed);
		else if (field.kind == RT_FIELD_SIZED)
			mutate(field.bytes, &changed, seed);
		else
			mutate_bytes(field.bytes, true, &changed);
		field.bytes = rt_fuzz_contents(&changed);
		rt_field_put(out, &field);
	}
	rt_fuzz_put(out, input.at, input.left);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	if (size < 2 || !count_fields(rt_bytes_of(data + 1, size - 1)))
		return LLVMFuzzerMutate(data, size, max_size);
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer out = {0};
	rt_fuzz_put(&out, data, 1);
	mutate(rt_bytes_of(data + 1, size - 1), &out, &seed);
	size = MIN(out.count, max_size);
	memcpy(data, out.items, size);
	return size;
}

/* Puts a few fields of the second among those of the first. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t max_size, unsigned seed)
{
	if (!first_size || !second_size || first_size + second_size > max_size)
		return 0;
	struct rt_bytes tail = rt_bytes_of(first + 1, first_size - 1);
	struct rt_bytes other = rt_bytes_of(second + 1, second_size - 1);
	struct rt_bytes head = take_fields(&tail, below(&seed, count_fields(tail) + 1));
	take_fields(&other, below(&seed, count_fields(other) + 1));
	struct rt_bytes middle = take_fields(&other, 1 + below(&seed, 4));
	uint8_t *end = mempcpy(mempcpy(out, first, 1 + head.left), middle.at, middle.left);
	return (uint8_t *)mempcpy(end, tail.at, tail.left) - out;
}
