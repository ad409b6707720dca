/*
 * The column of a Waits message. Each span is four varints: its TID and its start, as zigzag
 * differences from the TID and the end of the span before; its length; and its kind, with its
 * detail above that.
 */
#pragma once

#include "proto/pauses.h"
#include "trace/column.h"
#include "trace/read/decoder.h"

struct rt_stored_span {
	uint64_t start_ticks, end_ticks;
	uint32_t tid;
	/* An rt_span_kind. A reader skips those that it does not know. */
	uint16_t kind, detail;
};

/* A zeroed one is empty. */
struct rt_span_column {
	rt_byte_column bytes;
	/* Time before this is left out. */
	uint64_t floor_ticks;
	/* Of all its spans. */
	uint64_t start_ticks, end_ticks;
	struct rt_stored_span last;
};

RT_MUST_CHECK struct rt_error *rt_span_column_add(struct rt_span_column *column,
						  const struct rt_stored_span *span);

/* `span` holds the one before, or zeros. False at the end. */
bool rt_next_span(struct rt_varints *varints, struct rt_stored_span *span);
