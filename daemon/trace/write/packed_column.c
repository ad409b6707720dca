#include "trace/write/packed_column.h"

#include <zstd.h>

#include "base/cleanup.h"

struct rt_error *rt_column_compress(const rt_byte_column *column, ProtobufCBinaryData *out)
{
	if (!column->count)
		return NULL;
	size_t room = ZSTD_compressBound(column->count);
	RT_CLEANUP(rt_free) uint8_t *packed = malloc(room);
	if (!packed)
		return rt_error_no_memory();
	size_t size = ZSTD_compress(packed, room, column->items, column->count, 1);
	if (ZSTD_isError(size))
		return rt_error_new("cannot compress a summary: %s", ZSTD_getErrorName(size));
	*out = (ProtobufCBinaryData){size, RT_TAKE(packed)};
	return NULL;
}
