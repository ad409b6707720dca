#include "trace/write/block_encoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "trace/widest_vectors.h"

enum {
	OPS,
	DELTAS,
	LONG_DELTAS,
	DETAILS,
	OPENING_STACK,
	OPENING_UNTIMED,
	VALUES,
	COLUMN_COUNT
};

/* zstd's fastest search, which all but gives up on matches. */
enum {
	LEVEL_WITH_MATCHES = 1,
	LEVEL_WITH_LONG_MATCHES = -20,
	LEVEL_WITHOUT_MATCHES = -1000
};

enum {
	SAMPLED_DELTAS = 2048
};

struct rt_block_encoder {
	ZSTD_CCtx *zstd;
	bool leaves_plain;
	/* Of the block that is being encoded. */
	bool deltas_repeat;
	rt_byte_column plain, long_deltas;
	rt_byte_column compressed[COLUMN_COUNT];
};

struct rt_error *rt_block_encoder_new(struct rt_block_encoder **out)
{
	struct rt_block_encoder *encoder = calloc(1, sizeof(*encoder));
	if (!encoder)
		return rt_error_no_memory();
	encoder->zstd = ZSTD_createCCtx();
	if (!encoder->zstd) {
		free(encoder);
		return rt_error_no_memory();
	}
	/* Shorter matches cost more to find and to store than they save. */
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, ZSTD_MINMATCH_MAX);
	*out = encoder;
	return NULL;
}

void rt_block_encoder_free(struct rt_block_encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	rt_vector_free(&encoder->plain);
	rt_vector_free(&encoder->long_deltas);
	for (int column = 0; column < COLUMN_COUNT; column++)
		rt_vector_free(&encoder->compressed[column]);
	free(encoder);
}

/*
 * Calls repeat, so ops are matched. Times are noise around a few values: Huffman codes alone,
 * unless most are the zeros of untimed events, or the one step of a coarse counter.
 */
static struct rt_error *compress(struct rt_block_encoder *encoder, int column, const void *bytes,
				 size_t size, ProtobufCBinaryData *out)
{
	if (!size)
		return NULL;
	rt_byte_column *buffer = &encoder->compressed[column];
	RT_TRY(RT_VECTOR_RESERVE(buffer, ZSTD_compressBound(size)));
	if (encoder->leaves_plain) {
		*out = (ProtobufCBinaryData){size, memcpy(buffer->items, bytes, size)};
		return NULL;
	}
	bool is_time = (column == DELTAS && !encoder->deltas_repeat) || column == LONG_DELTAS;
	int level = column == VALUES ? LEVEL_WITH_LONG_MATCHES : LEVEL_WITH_MATCHES;
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel,
			       is_time ? LEVEL_WITHOUT_MATCHES : level);
	/* Negative levels would turn entropy coding off. What is left of values is mostly noise. */
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_literalCompressionMode,
			       column == VALUES ? ZSTD_ps_disable : ZSTD_ps_enable);
	size_t result = ZSTD_compress2(encoder->zstd, buffer->items, buffer->capacity, bytes, size);
	if (ZSTD_isError(result))
		return rt_error_new("cannot compress events: %s", ZSTD_getErrorName(result));
	*out = (ProtobufCBinaryData){result, buffer->items};
	return NULL;
}

/* False if some op needs more than 16 bits. */
RT_WIDEST_VECTORS static bool narrow(uint16_t *restrict narrowed, const uint32_t *restrict ops,
				     size_t count)
{
	uint32_t all = 0;
	for (size_t i = 0; i < count; i++) {
		narrowed[i] = (uint16_t)ops[i];
		all |= ops[i];
	}
	return all <= UINT16_MAX;
}

static struct rt_error *compress_ops(struct rt_block_encoder *encoder,
				     const struct rt_op_columns *from, Rt__Columns *columns)
{
	RT_TRY(RT_VECTOR_RESERVE(&encoder->plain, from->count * sizeof(uint16_t)));
	bool fits = narrow((uint16_t *)encoder->plain.items, from->ops, from->count);
	columns->op_width = fits ? sizeof(uint16_t) : sizeof(uint32_t);
	return compress(encoder, OPS, fits ? (void *)encoder->plain.items : (void *)from->ops,
			from->count * columns->op_width, &columns->ops);
}

RT_WIDEST_VECTORS static void saturate(uint8_t *restrict bytes, const uint32_t *restrict deltas,
				       size_t count)
{
	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)MIN(deltas[i], RT_LONG_DELTA);
}

/* Judged by a sample from the middle. */
static bool mostly_repeat(const uint8_t *bytes, size_t count)
{
	if (count <= SAMPLED_DELTAS)
		return false;
	bytes += (count - SAMPLED_DELTAS - 1) / 2;
	uint16_t changes = 0;
	for (size_t i = 0; i < SAMPLED_DELTAS; i++)
		changes += bytes[i] != bytes[i + 1];
	return changes < SAMPLED_DELTAS / 6;
}

static struct rt_error *compress_deltas(struct rt_block_encoder *encoder,
					const struct rt_block_builder *builder,
					Rt__Columns *columns)
{
	const struct rt_op_columns *from = &builder->columns;
	RT_TRY(RT_VECTOR_RESERVE(&encoder->plain, from->count));
	const uint8_t *bytes = encoder->plain.items, *end = bytes + from->count;
	saturate(encoder->plain.items, from->deltas, from->count);
	encoder->deltas_repeat |= mostly_repeat(bytes, from->count);

	encoder->long_deltas.count = 0;
	const uint64_t *huge = builder->huge_deltas.items;
	for (const uint8_t *at = bytes; at < end && (at = memchr(at, RT_LONG_DELTA, end - at));
	     at++) {
		uint64_t delta = from->deltas[at - bytes];
		RT_TRY(rt_column_add_varints(&encoder->long_deltas,
					     delta == UINT32_MAX ? huge++ : &delta, 1));
	}
	RT_TRY(compress(encoder, DELTAS, bytes, from->count, &columns->deltas));
	return compress(encoder, LONG_DELTAS, encoder->long_deltas.items,
			encoder->long_deltas.count, &columns->long_deltas);
}

struct rt_error *rt_block_encode(struct rt_block_encoder *encoder, struct rt_block_builder *builder,
				 Rt__Events *events, Rt__Columns *columns)
{
	struct rt_op_columns *from = &builder->columns;
	rt__events__init(events);
	events->start_ticks = builder->start_ticks;
	events->end_ticks = from->ticks;
	events->op_count = (uint32_t)from->count;
	events->event_count = (uint32_t)(from->events - builder->events_before);
	events->untimed_count = (uint32_t)(from->untimed - builder->untimed_before);
	events->events_before = builder->events_before;
	events->stalled_before = builder->stalled_before;
	events->stalled_ticks = builder->stalled - builder->stalled_before;
	events->depth = builder->depth;

	encoder->deltas_repeat = events->untimed_count > events->op_count / 4 * 3;
	rt__columns__init(columns);
	RT_TRY(compress_ops(encoder, from, columns));
	RT_TRY(compress_deltas(encoder, builder, columns));
	RT_TRY(compress(encoder, DETAILS, builder->details.items, builder->details.count,
			&columns->details));
	RT_TRY(compress(encoder, OPENING_STACK, builder->opening_stack.items,
			builder->opening_stack.count, &columns->opening_stack));
	RT_TRY(compress(encoder, OPENING_UNTIMED, builder->opening_untimed.items,
			builder->opening_untimed.count, &columns->opening_untimed));
	RT_TRY(rt_value_tables_pack(&builder->values, &encoder->plain));
	RT_TRY(compress(encoder, VALUES, encoder->plain.items, encoder->plain.count,
			&columns->values));

	from->count = builder->huge_deltas.count = builder->details.count = 0;
	return NULL;
}

struct rt_error *rt_block_lay_out(struct rt_block_encoder *encoder,
				  struct rt_block_builder *builder, Rt__Events *events,
				  Rt__Columns *columns)
{
	encoder->leaves_plain = true;
	struct rt_error *err = rt_block_encode(encoder, builder, events, columns);
	encoder->leaves_plain = false;
	return err;
}
