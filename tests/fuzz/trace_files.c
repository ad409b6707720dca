#include "fuzz/trace_files.h"

#include <zstd.h>

#include "base/cleanup.h"
#include "proto/trace.pb-c.h"
#include "trace/format.h"

/* In these messages, each field of bytes is a column. */
static const ProtobufCMessageDescriptor *const with_columns[RT_TRACE_FIELD_FILE] = {
	[RT__MESSAGE_TYPE__MESSAGE_COLUMNS] = &rt__columns__descriptor,
	[RT__MESSAGE_TYPE__MESSAGE_SUMMARY] = &rt__summary__descriptor,
	[RT__MESSAGE_TYPE__MESSAGE_WAITS] = &rt__waits__descriptor,
};

static bool is_plain_column(const ProtobufCMessageDescriptor *message, const struct rt_field *field)
{
	const ProtobufCFieldDescriptor *known =
		protobuf_c_message_descriptor_get_field(message, field->number);
	return known && known->type == PROTOBUF_C_TYPE_BYTES && field->kind == RT_FIELD_SIZED &&
	       field->bytes.left && rt_bytes_number_at(field->bytes, 0, 4) != ZSTD_MAGICNUMBER;
}

static void put_column(rt_fuzz_buffer *out, struct rt_field field)
{
	static ZSTD_CCtx *context;
	context = context ?: ZSTD_createCCtx();
	size_t room = ZSTD_compressBound(field.bytes.left);
	RT_CLEANUP(rt_free) void *packed = malloc(room);
	size_t size =
		ZSTD_compressCCtx(context, packed, room, field.bytes.at, field.bytes.left, -1);
	RT_REQUIRE(!ZSTD_isError(size));
	field.bytes = rt_bytes_of(packed, size);
	rt_field_put(out, &field);
}

void rt_fuzz_put_frame(rt_fuzz_buffer *out, uint16_t type, struct rt_bytes plain)
{
	RT_CLEANUP(rt_vector_free) rt_fuzz_buffer message = {0};
	for (struct rt_field field; with_columns[type] && rt_field_take(&plain, &field);) {
		if (is_plain_column(with_columns[type], &field))
			put_column(&message, field);
		else
			rt_field_put(&message, &field);
	}
	rt_fuzz_put(&message, plain.at, plain.left);
	struct rt_frame_header header = {.size = message.count, .type = type};
	header.checksum = rt_frame_checksum(&header, message.items);
	rt_fuzz_put(out, &header, sizeof(header));
	rt_fuzz_put(out, message.items, message.count);
}

void rt_fuzz_take_trace_file(struct rt_bytes *input, rt_fuzz_buffer *out)
{
	const struct rt_file_header header = {RT_TRACE_MAGIC, RT_TRACE_VERSION, 0};
	for (struct rt_field field; rt_field_take(input, &field);) {
		if (field.number == RT_TRACE_FIELD_FILE)
			return;
		if (field.number == RT_TRACE_FIELD_RAW)
			rt_fuzz_put(out, field.bytes.at, field.bytes.left);
		if (field.number > RT_TRACE_FIELD_FILE)
			continue;
		if (!out->count)
			rt_fuzz_put(out, &header, sizeof(header));
		rt_fuzz_put_frame(out, field.number, field.bytes);
	}
	*input = rt_bytes_of("", 0);
}
