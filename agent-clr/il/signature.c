#include "agent-clr/il/signature.h"

#include <stdlib.h>
#include <string.h>

#include "agent-clr/il/encoding.h"

#define MAX_LOCALS 0xfffe
#define MAX_ROW 0xffffff

/* TypeDef, TypeRef and TypeSpec, by the two low bits of a compressed token. */
static const uint8_t token_tables[] = {0x02, 0x01, 0x1b};

static uint32_t fail(struct rt_sig_reader *reader, const char *reason)
{
	if (!reader->error)
		reader->error = reason;
	reader->at = reader->end;
	return 0;
}

struct rt_sig_reader rt_sig_open(struct rt_sig_blob blob)
{
	/* An empty blob may have no address, and nothing may be added to NULL. */
	return (struct rt_sig_reader){blob.bytes, blob.size ? blob.bytes + blob.size : blob.bytes,
				      NULL};
}

uint8_t rt_sig_peek(const struct rt_sig_reader *reader)
{
	return reader->at == reader->end ? 0 : *reader->at;
}

uint8_t rt_sig_read_byte(struct rt_sig_reader *reader)
{
	return reader->at == reader->end ? fail(reader, "a signature is cut short") : *reader->at++;
}

uint32_t rt_sig_read_number(struct rt_sig_reader *reader)
{
	uint32_t first = rt_sig_read_byte(reader);
	if (first < 0x80)
		return first;
	if (first >= 0xe0)
		return fail(reader, "a signature has a malformed number");
	uint32_t number = first & 0x3f;
	for (unsigned left = first < 0xc0 ? 1 : 3; left; left--)
		number = number << 8 | rt_sig_read_byte(reader);
	return reader->error ? 0 : number;
}

uint32_t rt_sig_read_token(struct rt_sig_reader *reader)
{
	uint32_t number = rt_sig_read_number(reader), table = number & 3, row = number >> 2;
	if (reader->error || table >= sizeof(token_tables) || row > MAX_ROW)
		return fail(reader, "a signature has a malformed type token");
	return (uint32_t)token_tables[table] << 24 | row;
}

uint32_t rt_sig_read_array_shape(struct rt_sig_reader *reader)
{
	uint32_t rank = rt_sig_read_number(reader);
	/* Sizes, then lower bounds. Those are signed, but take the same room. */
	for (unsigned list = 0; list < 2; list++)
		for (uint32_t left = rt_sig_read_number(reader); left && !reader->error; left--)
			rt_sig_read_number(reader);
	return reader->error ? 0 : rank;
}

void rt_sig_skip_modifiers(struct rt_sig_reader *reader)
{
	for (;;) {
		uint8_t element = rt_sig_peek(reader);
		bool has_token = element == RT_SIG_CMOD_REQD || element == RT_SIG_CMOD_OPT;
		if (!has_token && element != RT_SIG_PINNED && element != RT_SIG_SENTINEL)
			return;
		rt_sig_read_byte(reader);
		if (has_token)
			rt_sig_read_token(reader);
	}
}

struct rt_sig_method rt_sig_read_method(struct rt_sig_reader *reader)
{
	struct rt_sig_method method = {.convention = rt_sig_read_byte(reader)};
	unsigned kind = method.convention & RT_SIG_KIND_MASK;
	if (kind > RT_SIG_KIND_VARARG && kind != RT_SIG_KIND_UNMANAGED)
		fail(reader, "a signature is not that of a method");
	if (method.convention & RT_SIG_GENERIC)
		method.generic_count = rt_sig_read_number(reader);
	method.parameter_count = rt_sig_read_number(reader);
	return reader->error ? (struct rt_sig_method){0} : method;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static void skip_types(struct rt_sig_reader *reader, uint32_t count, unsigned depth)
{
	if (depth > RT_SIG_MAX_DEPTH)
		fail(reader, "a signature nests its types too deeply");
	for (; count && !reader->error; count--) {
		rt_sig_skip_modifiers(reader);
		switch (rt_sig_read_byte(reader)) {
		case RT_SIG_VOID ... RT_SIG_STRING:
		case RT_SIG_TYPEDBYREF:
		case RT_SIG_I:
		case RT_SIG_U:
		case RT_SIG_OBJECT:
			break;
		case RT_SIG_VALUETYPE:
		case RT_SIG_CLASS:
			rt_sig_read_token(reader);
			break;
		case RT_SIG_VAR:
		case RT_SIG_MVAR:
			rt_sig_read_number(reader);
			break;
		case RT_SIG_PTR:
		case RT_SIG_BYREF:
		case RT_SIG_SZARRAY:
			skip_types(reader, 1, depth + 1);
			break;
		case RT_SIG_ARRAY:
			skip_types(reader, 1, depth + 1);
			rt_sig_read_array_shape(reader);
			break;
		case RT_SIG_GENERICINST:
			if (rt_sig_peek(reader) != RT_SIG_CLASS &&
			    rt_sig_peek(reader) != RT_SIG_VALUETYPE)
				fail(reader,
				     "a signature gives type arguments to what is no class");
			skip_types(reader, 1, depth + 1);
			skip_types(reader, rt_sig_read_number(reader), depth + 1);
			break;
		case RT_SIG_FNPTR:
			skip_types(reader, 1 + rt_sig_read_method(reader).parameter_count,
				   depth + 1);
			break;
		default:
			/* The runtime's own element types too: they hold addresses, not tokens. */
			fail(reader, "a signature has an unknown element type");
		}
	}
}

void rt_sig_skip_type(struct rt_sig_reader *reader)
{
	skip_types(reader, 1, 1);
}

size_t rt_sig_write_number(uint8_t out[RT_SIG_MAX_NUMBER_SIZE], uint32_t number)
{
	if (number >= 0x20000000)
		return 0;
	size_t size = 1;
	if (number >= 0x4000) {
		size = 4;
		number |= 0xc0000000;
	} else if (number >= 0x80) {
		size = 2;
		number |= 0x8000;
	}
	for (size_t i = 0; i < size; i++)
		out[i] = number >> 8 * (size - 1 - i);
	return size;
}

size_t rt_sig_write_token(uint8_t out[RT_SIG_MAX_NUMBER_SIZE], uint32_t token)
{
	for (uint32_t table = 0; table < sizeof(token_tables); table++)
		if (token_tables[table] == token >> 24)
			return rt_sig_write_number(out, (token & MAX_ROW) << 2 | table);
	return 0;
}

const char *rt_sig_return_type(struct rt_sig_blob method, struct rt_sig_blob *out)
{
	*out = (struct rt_sig_blob){0};
	struct rt_sig_reader reader = rt_sig_open(method);
	rt_sig_read_method(&reader);
	/* Modifiers mean nothing to a local, and can hide a void, as that of an `init` setter. */
	rt_sig_skip_modifiers(&reader);
	const uint8_t *start = reader.at;
	bool is_void = rt_sig_peek(&reader) == RT_SIG_VOID;
	rt_sig_skip_type(&reader);
	if (!reader.error && !is_void)
		*out = (struct rt_sig_blob){start, reader.at - start};
	return reader.error;
}

/* Finds the types alone: added ones must follow the last, and not any bytes after it. */
static const char *find_locals(struct rt_sig_blob signature, uint32_t *count,
			       struct rt_sig_blob *types)
{
	struct rt_sig_reader reader = rt_sig_open(signature);
	if (rt_sig_read_byte(&reader) != RT_SIG_KIND_LOCALS)
		fail(&reader, "a signature is not that of locals");
	*count = rt_sig_read_number(&reader);
	const uint8_t *start = reader.at;
	skip_types(&reader, *count, 1);
	*types = (struct rt_sig_blob){start, reader.at - start};
	return reader.error;
}

static void append(struct rt_sig_locals *locals, struct rt_sig_blob blob)
{
	if (blob.size)
		memcpy(locals->bytes + locals->size, blob.bytes, blob.size);
	locals->size += blob.size;
}

const char *rt_sig_append_locals(struct rt_sig_blob old, const struct rt_sig_blob *types,
				 uint32_t type_count, struct rt_sig_locals *out)
{
	*out = (struct rt_sig_locals){0};
	uint32_t old_count = 0;
	struct rt_sig_blob old_types = {0};
	const char *reason = old.size ? find_locals(old, &old_count, &old_types) : NULL;
	if (reason)
		return reason;
	if ((uint64_t)old_count + type_count > MAX_LOCALS)
		return "it has no room for more locals";

	size_t capacity = 1 + RT_SIG_MAX_NUMBER_SIZE + old_types.size;
	for (uint32_t i = 0; i < type_count; i++)
		capacity += types[i].size;
	out->bytes = malloc(capacity);
	if (!out->bytes)
		return RT_IL_OUT_OF_MEMORY;

	out->first_added = old_count;
	out->bytes[0] = RT_SIG_KIND_LOCALS;
	out->size = 1 + rt_sig_write_number(out->bytes + 1, old_count + type_count);
	append(out, old_types);
	for (uint32_t i = 0; i < type_count; i++)
		append(out, types[i]);
	return NULL;
}
