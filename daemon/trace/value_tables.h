/*
 * The arguments and results of a block's events, and the `values` column that stores them.
 *
 * A table has a row of 32-bit words for each of some events of one function: the event's number in
 * the block, from 1; the lanes of its known values; and the head of each of their texts (see
 * proto/values.h). The column is a run of tables, each of them
 *
 *   varints    function, known, width, texts, rows, and the size of its text
 *   for each word of a row: its first value as a varint; a byte N from 0 to 4; then N planes
 *   bytes      its text
 *
 * A word's steps from row to row are zigzag-coded, and plane K has byte K of each. So a constant
 * takes no room, and what is left compresses quickly.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "proto/values.h"
#include "trace/column.h"

enum {
	RT_MAX_ROW_WORDS = 1 + RT_MAX_VALUE_LANES + RT_MAX_VALUES,
	/* A writer ends a block at the first. A reader refuses one with more than the second. */
	RT_FULL_VALUE_BYTES = 4 << 20,
	RT_MAX_BLOCK_VALUE_BYTES = 64 << 20,
};

struct rt_value_shape {
	uint32_t function;
	/* A bit for each value that the rows have. */
	uint32_t known;
	/* The words of a row, and the heads among them. */
	uint32_t width, texts;
};

struct rt_value_table {
	struct rt_value_shape shape;
	RT_VECTOR(uint32_t) words;
	/* Of all rows, in order. */
	rt_byte_column text;
};

/* A zeroed one is empty. */
struct rt_value_tables {
	RT_VECTOR(struct rt_value_table) all;
	/* From a writer's key to one more than a table's place. */
	struct rt_map places;
	/* What the rows and their texts take. Whoever adds one counts it. */
	size_t bytes;
};

void rt_value_tables_free(struct rt_value_tables *tables);

/* Adds a table under `key`, which is not 0 and has none yet. Others may move. */
RT_MUST_CHECK struct rt_error *rt_value_tables_add(struct rt_value_tables *tables, uint64_t key,
						   struct rt_value_shape shape);

/* NULL if there is none. */
static inline struct rt_value_table *rt_value_tables_find(const struct rt_value_tables *tables,
							  uint64_t key)
{
	const uint64_t *place = rt_map_find(&tables->places, key);
	return place ? &tables->all.items[*place - 1] : NULL;
}

/* The size of a row's texts. */
size_t rt_row_text_bytes(const struct rt_value_shape *shape, const uint32_t *row);

/* Sets `out` to the column, and empties the tables. */
RT_MUST_CHECK struct rt_error *rt_value_tables_pack(struct rt_value_tables *tables,
						    rt_byte_column *out);

/* Free `out`, which starts zeroed, even after a failure. Its code may be RT_BYTES_DAMAGED. */
RT_MUST_CHECK struct rt_error *rt_value_tables_unpack(const uint8_t *column, size_t size,
						      struct rt_value_tables *out);

/* Gives `out` the rows of the events after the first `before`, up to and with `last`. */
RT_MUST_CHECK struct rt_error *rt_value_tables_select(const struct rt_value_tables *tables,
						      uint32_t before, uint32_t last,
						      struct rt_value_tables *out);
