#include "trace/spans.h"

#include <sys/param.h>

enum {
	KIND_BITS = 5
};

static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t stored)
{
	return stored >> 1 ^ -(stored & 1);
}

struct rt_error *rt_span_column_add(struct rt_span_column *column,
				    const struct rt_stored_span *span)
{
	uint64_t start = MAX(span->start_ticks, column->floor_ticks);
	if (span->end_ticks <= start || span->kind >> KIND_BITS)
		return NULL;
	const uint64_t fields[] = {
		zigzag((uint64_t)span->tid - column->last.tid),
		zigzag(start - column->last.end_ticks),
		span->end_ticks - start,
		(uint64_t)span->detail << KIND_BITS | span->kind,
	};
	RT_TRY(rt_column_add_varints(&column->bytes, fields, RT_COUNT(fields)));
	column->start_ticks = MIN(column->start_ticks ?: start, start);
	column->end_ticks = MAX(column->end_ticks, span->end_ticks);
	column->last = *span;
	return NULL;
}

bool rt_next_span(struct rt_varints *varints, struct rt_stored_span *span)
{
	span->tid += (uint32_t)unzigzag(rt_next_varint(varints));
	span->start_ticks = span->end_ticks + unzigzag(rt_next_varint(varints));
	span->end_ticks = span->start_ticks + rt_next_varint(varints);
	uint64_t what = rt_next_varint(varints);
	span->kind = what % (1 << KIND_BITS);
	span->detail = (uint16_t)(what >> KIND_BITS);
	return !varints->overrun;
}
