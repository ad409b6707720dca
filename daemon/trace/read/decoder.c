#include "trace/read/decoder.h"

#include <sys/param.h>

enum {
	MAX_VARINT_BYTES = 10,
	/* Over twice what an op may take today. */
	MAX_DETAIL_BYTES = 256,
	FREELY_KEPT_BYTES = 4 << 20,
	OPEN_FRAME_FIELDS = sizeof(struct rt_open_frame) / sizeof(uint64_t),
};

static struct rt_error *decompress(struct rt_decoder *decoder, ProtobufCBinaryData stored,
				   size_t min_size, size_t max_size, rt_column *column)
{
	/* zstd's values for "unknown" and "error" are above every limit. */
	bool is_packed = stored.len && !decoder->takes_plain;
	unsigned long long size =
		is_packed ? ZSTD_getFrameContentSize(stored.data, stored.len) : stored.len;
	if (size < min_size || size > max_size)
		return rt_error_damaged();
	RT_TRY(RT_VECTOR_RESERVE(column, size + sizeof(uint32_t)));
	if (is_packed && !decoder->zstd)
		decoder->zstd = ZSTD_createDCtx();
	if (is_packed && !decoder->zstd)
		return rt_error_no_memory();
	if (!is_packed && size)
		memcpy(column->items, stored.data, size);
	if (is_packed && ZSTD_decompressDCtx(decoder->zstd, column->items, size, stored.data,
					     stored.len) != size)
		return rt_error_damaged();
	column->count = size;
	memset(column->items + size, 0, sizeof(uint32_t));
	return NULL;
}

struct rt_error *rt_decode_column(struct rt_decoder *decoder, ProtobufCBinaryData stored,
				  rt_column *column)
{
	return decompress(decoder, stored, 0, RT_MAX_MESSAGE_BYTES, column);
}

struct rt_error *rt_decode_kept_column(struct rt_decoder *decoder, ProtobufCBinaryData stored,
				       unsigned most_ratio, rt_column *column)
{
	uint64_t stored_bytes = decoder->kept_stored_bytes + stored.len;
	uint64_t room = FREELY_KEPT_BYTES + (stored_bytes * most_ratio) - decoder->kept_bytes;
	RT_TRY(decompress(decoder, stored, 0, MIN(room, RT_MAX_MESSAGE_BYTES), column));
	decoder->kept_stored_bytes = stored_bytes;
	decoder->kept_bytes += column->count;
	return NULL;
}

struct rt_error *rt_decode_columns(struct rt_decoder *decoder, const Rt__Columns *columns,
				   const struct rt_trace_block *block)
{
	size_t ops = block->op_count;
	size_t width = columns->op_width;
	size_t open_fields = (size_t)block->depth * OPEN_FRAME_FIELDS;
	if (width != sizeof(uint16_t) && width != sizeof(uint32_t))
		return rt_error_damaged();
	decoder->op_width = columns->op_width;
	RT_TRY(decompress(decoder, columns->ops, ops * width, ops * width, &decoder->ops));
	RT_TRY(decompress(decoder, columns->deltas, ops, ops, &decoder->deltas));
	RT_TRY(decompress(decoder, columns->long_deltas, 0, ops * MAX_VARINT_BYTES,
			  &decoder->long_deltas));
	RT_TRY(decompress(decoder, columns->details, 0,
			  MIN(ops * MAX_DETAIL_BYTES, RT_MAX_MESSAGE_BYTES), &decoder->details));
	RT_TRY(decompress(decoder, columns->opening_untimed, 0,
			  (size_t)block->depth * MAX_VARINT_BYTES, &decoder->opening_untimed));
	return decompress(decoder, columns->opening_stack, open_fields,
			  open_fields * MAX_VARINT_BYTES, &decoder->opening_stack);
}

/* As a stall of no length, so that whoever reads the columns lets that time pass. */
static struct rt_error *add_idle_time(struct rt_decoder *decoder, uint64_t ticks)
{
	const uint32_t op = RT_OP_STALL;
	RT_TRY(RT_VECTOR_RESERVE(&decoder->ops, decoder->ops.count + 2 * sizeof(op)));
	memset(mempcpy(decoder->ops.items + decoder->ops.count, &op, sizeof(op)), 0, sizeof(op));
	decoder->ops.count += decoder->op_width;
	RT_TRY(RT_VECTOR_PUSH(&decoder->deltas, RT_LONG_DELTA));
	RT_TRY(RT_VECTOR_PUSH(&decoder->details, 0));
	return rt_column_add_varints(&decoder->long_deltas, &ticks, 1);
}

struct rt_error *rt_read_columns(struct rt_decoder *decoder, const struct rt_trace *trace,
				 const struct rt_trace_block *block, ProtobufCMessage **out)
{
	const char *path = trace->files.items[block->file].path;
	if (decoder->reader.path != path)
		RT_TRY(rt_frame_reader_open(&decoder->reader, path));

	struct rt_frame_header header;
	RT_TRY(rt_read_frame_header(&decoder->reader, block->columns_offset, &header));
	return rt_read_message(&decoder->reader, block->columns_offset, &header,
			       out ? &rt__columns__descriptor : NULL, out);
}

struct rt_error *rt_decode_block(struct rt_decoder *decoder, const struct rt_trace *trace,
				 const struct rt_trace_block *block)
{
	RT_CLEANUP(rt_message_free_at) ProtobufCMessage *columns = NULL;
	RT_TRY(rt_read_columns(decoder, trace, block, &columns));
	RT_TRY(rt_decode_columns(decoder, (const Rt__Columns *)columns, block));
	return block->idle_ticks ? add_idle_time(decoder, block->idle_ticks) : NULL;
}

void rt_decoder_free(struct rt_decoder *decoder)
{
	rt_frame_reader_close(&decoder->reader);
	ZSTD_freeDCtx(decoder->zstd);
	rt_vector_free(&decoder->ops);
	rt_vector_free(&decoder->deltas);
	rt_vector_free(&decoder->long_deltas);
	rt_vector_free(&decoder->details);
	rt_vector_free(&decoder->opening_stack);
	rt_vector_free(&decoder->opening_untimed);
}

uint64_t rt_next_varint(struct rt_varints *varints)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && varints->at < varints->end; shift += 7) {
		uint8_t byte = *varints->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	varints->overrun = true;
	return 0;
}

void rt_next_details_up_to(struct rt_varints *varints, uint64_t *details, size_t known)
{
	memset(details, 0, known * sizeof(*details));
	uint64_t count = rt_next_varint(varints);
	for (uint64_t i = 0; i < count && !varints->overrun; i++) {
		uint64_t detail = rt_next_varint(varints);
		if (i < known)
			details[i] = detail;
	}
}

void rt_next_open_frame(struct rt_varints *varints, struct rt_open_frame *frame)
{
	frame->callee = rt_next_varint(varints);
	frame->origin = rt_next_varint(varints);
	frame->ticks += rt_next_varint(varints);
	frame->events += rt_next_varint(varints);
	frame->stalled += rt_next_varint(varints);
	frame->earlier_ticks = rt_next_varint(varints);
	frame->earlier_events = rt_next_varint(varints);
}
