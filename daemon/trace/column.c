#include "trace/column.h"

enum {
	MOST_VARINT_BYTES = 10
};

struct rt_error *rt_column_add_varints(rt_byte_column *column, const uint64_t *values, size_t count)
{
	RT_TRY(RT_VECTOR_RESERVE(column, column->count + count * MOST_VARINT_BYTES));
	size_t at = column->count;
	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];
		for (; value >= 0x80; value >>= 7)
			column->items[at++] = (uint8_t)(value | 0x80);
		column->items[at++] = (uint8_t)value;
	}
	column->count = at;
	return NULL;
}
