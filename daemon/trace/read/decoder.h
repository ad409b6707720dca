/* Reads and decompresses the columns of one block after another. ops.h says what they mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <zstd.h>

#include "trace/column.h"
#include "trace/ops.h"
#include "trace/read/frame_reader.h"
#include "trace/trace.h"

typedef rt_byte_column rt_column;

/* For one thread of the reader. A zeroed decoder is ready. It keeps one file open. */
struct rt_decoder {
	struct rt_frame_reader reader;
	ZSTD_DCtx *zstd;
	/* Its columns come from rt_block_lay_out(), and are not compressed. */
	bool takes_plain;

	/* Of all the columns that rt_decode_kept_column() has given. */
	uint64_t kept_bytes, kept_stored_bytes;

	/* The last block. `ops` and `deltas` have as many entries as it says, and one for idle
	 * time. */
	uint32_t op_width;
	rt_column ops, deltas, long_deltas, details, opening_stack, opening_untimed;
};

/* The error's code is RT_BYTES_DAMAGED if the block alone is at fault. */
RT_MUST_CHECK struct rt_error *rt_decode_block(struct rt_decoder *decoder,
					       const struct rt_trace *trace,
					       const struct rt_trace_block *block);

/* Only reads its Columns, which the caller frees with rt_message_free(); or with no `out`, only
 * checks their checksum. */
RT_MUST_CHECK struct rt_error *rt_read_columns(struct rt_decoder *decoder,
					       const struct rt_trace *trace,
					       const struct rt_trace_block *block,
					       ProtobufCMessage **out);

/* As rt_decode_block(), for columns that are at hand; and for any one column. */
RT_MUST_CHECK struct rt_error *rt_decode_columns(struct rt_decoder *decoder,
						 const Rt__Columns *columns,
						 const struct rt_trace_block *block);
RT_MUST_CHECK struct rt_error *rt_decode_column(struct rt_decoder *decoder,
						ProtobufCBinaryData stored, rt_column *column);

/*
 * For a column whose content stays in memory. It is damaged if all such would be `most_ratio` times
 * their stored size, beyond a few megabytes.
 */
RT_MUST_CHECK struct rt_error *rt_decode_kept_column(struct rt_decoder *decoder,
						     ProtobufCBinaryData stored,
						     unsigned most_ratio, rt_column *column);

void rt_decoder_free(struct rt_decoder *decoder);

/* `at` points into `ops`, which has room after it so that both widths can be read alike. */
static inline uint32_t rt_op_at(const uint8_t *at, uint32_t op_width)
{
	uint32_t op;
	memcpy(&op, at, sizeof(op));
	return op & (UINT32_MAX >> (32 - 8 * op_width));
}

/* A place in a column of varints. Past its end it gives zeros, and sets `overrun`. */
struct rt_varints {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct rt_varints rt_varints_of(const rt_column *column)
{
	return (struct rt_varints){column->items, column->items + column->count, false};
}

uint64_t rt_next_varint(struct rt_varints *varints);

enum {
	RT_KNOWN_DETAILS = 5
};

/* Reads one op's details. Those that are absent are 0, and those beyond the known are skipped. */
void rt_next_details_up_to(struct rt_varints *varints, uint64_t *details, size_t known);

static inline void rt_next_details(struct rt_varints *varints, uint64_t details[RT_KNOWN_DETAILS])
{
	rt_next_details_up_to(varints, details, RT_KNOWN_DETAILS);
}

/* `frame` holds the frame before, or zeros. */
void rt_next_open_frame(struct rt_varints *varints, struct rt_open_frame *frame);
