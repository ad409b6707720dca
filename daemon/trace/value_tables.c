#include "trace/value_tables.h"

#include <string.h>
#include <sys/param.h>

#include "trace/column.h"
#include "trace/read/decoder.h"
#include "trace/widest_vectors.h"

static void free_table(struct rt_value_table *table)
{
	rt_vector_free(&table->words);
	rt_vector_free(&table->text);
}

void rt_value_tables_free(struct rt_value_tables *tables)
{
	RT_VECTOR_EACH (table, &tables->all)
		free_table(table);
	rt_vector_free(&tables->all);
	rt_map_free(&tables->places);
	tables->bytes = 0;
}

struct rt_error *rt_value_tables_add(struct rt_value_tables *tables, uint64_t key,
				     struct rt_value_shape shape)
{
	RT_TRY(RT_VECTOR_PUSH(&tables->all, (struct rt_value_table){.shape = shape}));
	uint64_t *place = rt_map_add(&tables->places, key);
	if (!place)
		return rt_error_no_memory();
	*place = tables->all.count;
	return NULL;
}

size_t rt_row_text_bytes(const struct rt_value_shape *shape, const uint32_t *row)
{
	size_t bytes = 0;
	for (uint32_t i = shape->width - shape->texts; i < shape->width; i++)
		bytes += row[i] / RT_TEXT_STATES;
	return bytes;
}

/* So many rows at a time fill vectors, whatever their width. */
enum {
	ROWS_AT_ONCE = 16
};

/*
 * Turns each row but the last into its steps to the next. Gives in `bits`, for each word of a row,
 * the bits that any of its steps has.
 */
RT_WIDEST_VECTORS static void
take_steps(uint32_t *words, size_t width, size_t count,
	   uint32_t bits[static restrict RT_MAX_ROW_WORDS * ROWS_AT_ONCE])
{
	uint32_t steps[RT_MAX_ROW_WORDS * ROWS_AT_ONCE];
	const size_t chunk = width * MIN(count, ROWS_AT_ONCE);
	memset(bits, 0, MAX(chunk, width) * sizeof(*bits));
	for (size_t left = width * count, size; (size = MIN(left, chunk));
	     left -= size, words += size) {
		for (size_t i = 0; i < size; i++) {
			uint32_t step = words[i + width] - words[i];
			bits[i] |= steps[i] = step << 1 ^ -(step >> 31);
		}
		memcpy(words, steps, size * sizeof(*words));
	}
	for (size_t i = chunk; i-- > width;)
		bits[i - width] |= bits[i];
}

static void take_plane(uint8_t *restrict plane, const uint8_t *restrict byte, size_t stride,
		       size_t count)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		plane[i] = byte[i * stride];
}

/* It spoils the rows. */
static struct rt_error *pack_table(struct rt_value_table *table, rt_byte_column *out)
{
	const struct rt_value_shape *shape = &table->shape;
	const size_t count = (table->words.count / shape->width) - 1;
	const uint64_t head[] = {shape->function, shape->known, shape->width,
				 shape->texts,	  count + 1,	table->text.count};
	RT_TRY(rt_column_add_varints(out, head, RT_COUNT(head)));
	uint32_t first[RT_MAX_ROW_WORDS], bits[RT_MAX_ROW_WORDS * ROWS_AT_ONCE];
	memcpy(first, table->words.items, shape->width * sizeof(*first));
	take_steps(table->words.items, shape->width, count, bits);
	for (size_t word = 0; word < shape->width; word++) {
		const size_t planes =
			bits[word] ? sizeof(*bits) - (__builtin_clz(bits[word]) / 8) : 0;
		RT_TRY(rt_column_add_varints(out, (uint64_t[]){first[word], planes}, 2));
		RT_TRY(RT_VECTOR_RESERVE(out, out->count + (planes * count)));
		for (size_t plane = 0; plane < planes; plane++, out->count += count)
			take_plane(out->items + out->count,
				   (uint8_t *)(table->words.items + word) + plane,
				   shape->width * sizeof(*first), count);
	}
	RT_TRY(RT_VECTOR_RESERVE(out, out->count + table->text.count));
	if (table->text.count)
		memcpy(out->items + out->count, table->text.items, table->text.count);
	out->count += table->text.count;
	return NULL;
}

struct rt_error *rt_value_tables_pack(struct rt_value_tables *tables, rt_byte_column *out)
{
	out->count = tables->bytes = 0;
	RT_VECTOR_EACH (table, &tables->all) {
		if (table->words.count)
			RT_TRY(pack_table(table, out));
		else
			free_table(table);
		table->words.count = table->text.count = 0;
	}
	return NULL;
}

/* NULL if the column has fewer. */
static const uint8_t *take_bytes(struct rt_varints *column, uint64_t count)
{
	column->overrun |= count > (size_t)(column->end - column->at);
	if (column->overrun)
		return NULL;
	column->at += count;
	return column->at - count;
}

static bool unpack_word(struct rt_varints *column, uint32_t *word, size_t width, size_t count)
{
	*word = (uint32_t)rt_next_varint(column);
	const uint64_t planes = rt_next_varint(column);
	const uint8_t *bytes = planes <= sizeof(*word) ? take_bytes(column, planes * count) : NULL;
	for (size_t i = 0; bytes && i < count; i++, word += width) {
		uint32_t step = 0;
		for (unsigned plane = 0; plane < planes; plane++)
			step |= (uint32_t)bytes[(plane * count) + i] << 8 * plane;
		word[width] = *word + (step >> 1 ^ -(step & 1));
	}
	return bytes;
}

static struct rt_error *add_text(struct rt_value_table *table, const uint8_t *text, size_t size)
{
	RT_TRY(RT_VECTOR_RESERVE(&table->text, table->text.count + size + 1));
	memcpy(table->text.items + table->text.count, text, size);
	table->text.count += size;
	return NULL;
}

static struct rt_error *unpack_table(struct rt_varints *column, struct rt_value_tables *tables)
{
	uint64_t head[6];
	for (size_t i = 0; i < RT_COUNT(head); i++)
		head[i] = rt_next_varint(column);
	const uint64_t width = head[2], texts = head[3], rows = head[4], text_bytes = head[5];
	tables->bytes += sizeof(struct rt_value_table) + (rows * width * sizeof(uint32_t));
	if (width > RT_MAX_ROW_WORDS || texts >= width || !rows ||
	    rows > RT_MAX_BLOCK_VALUE_BYTES || tables->bytes > RT_MAX_BLOCK_VALUE_BYTES)
		return rt_error_damaged();
	RT_TRY(RT_VECTOR_PUSH(&tables->all,
			      (struct rt_value_table){.shape = {head[0], head[1], width, texts}}));
	struct rt_value_table *table = &tables->all.items[tables->all.count - 1];
	RT_TRY(RT_VECTOR_RESERVE(&table->words, rows * width));
	for (size_t word = 0; word < width; word++) {
		if (!unpack_word(column, table->words.items + word, width, rows - 1))
			return rt_error_damaged();
	}
	table->words.count = rows * width;
	uint64_t needed = 0;
	for (size_t at = 0; texts && at < table->words.count; at += width)
		needed += rt_row_text_bytes(&table->shape, table->words.items + at);
	const uint8_t *text = take_bytes(column, text_bytes);
	if (!text || needed != text_bytes)
		return rt_error_damaged();
	tables->bytes += text_bytes;
	return add_text(table, text, text_bytes);
}

struct rt_error *rt_value_tables_unpack(const uint8_t *column, size_t size,
					struct rt_value_tables *out)
{
	for (struct rt_varints rest = {column, column + size, false}; rest.at < rest.end;)
		RT_TRY(unpack_table(&rest, out));
	return NULL;
}

struct rt_error *rt_value_tables_select(const struct rt_value_tables *tables, uint32_t before,
					uint32_t last, struct rt_value_tables *out)
{
	RT_VECTOR_EACH (table, &tables->all) {
		RT_TRY(RT_VECTOR_PUSH(&out->all, (struct rt_value_table){.shape = table->shape}));
		struct rt_value_table *part = &out->all.items[out->all.count - 1];
		const uint8_t *text = table->text.items;
		for (size_t at = 0; at < table->words.count; at += table->shape.width) {
			const uint32_t *row = table->words.items + at;
			const size_t text_bytes = rt_row_text_bytes(&table->shape, row);
			text += text_bytes;
			if (*row <= before || *row > last)
				continue;
			for (uint32_t i = 0; i < table->shape.width; i++)
				RT_TRY(RT_VECTOR_PUSH(&part->words, row[i] - (i ? 0 : before)));
			RT_TRY(add_text(part, text - text_bytes, text_bytes));
		}
	}
	return NULL;
}
