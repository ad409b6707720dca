/* Gathers one thread's ops (trace/ops.h) into a block. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "trace/ops.h"
#include "trace/value_tables.h"

/* The columns that every op touches. A hot loop may append to them itself. */
struct rt_op_columns {
	uint32_t *ops;
	/* Ticks since the op before, or UINT32_MAX for the next of `huge_deltas`. */
	uint32_t *deltas;
	size_t count;
	/* The time of the last op, the thread's events so far, and the untimed among them. */
	uint64_t ticks, events, untimed;
};

/* A zeroed builder is ready for a thread's first block, once `columns.ticks` is set. */
struct rt_block_builder {
	struct rt_op_columns columns;
	size_t capacity;
	RT_VECTOR(uint64_t) huge_deltas;
	rt_byte_column details, opening_stack, opening_untimed;
	struct rt_value_tables values;
	uint64_t stalled;

	/* As they were when the block began. */
	uint64_t start_ticks, events_before, untimed_before, stalled_before;
	uint32_t depth;
	struct rt_open_frame innermost;
};

/* Starts a block. Add the frames of its opening stack next, outermost first. */
void rt_block_begin(struct rt_block_builder *builder);
RT_MUST_CHECK struct rt_error *rt_block_add_open_frame(struct rt_block_builder *builder,
						       const struct rt_open_frame *frame);

/* Under --fast, follows each of those: how many of the frame's events so far were untimed. */
RT_MUST_CHECK struct rt_error *rt_block_add_open_untimed(struct rt_block_builder *builder,
							 uint64_t untimed);

/* Makes room for `more` ops. */
RT_MUST_CHECK struct rt_error *rt_block_reserve(struct rt_block_builder *builder, size_t more);

/* Adds any op, and keeps the counts of events and stalls. A time that goes back stands still. */
RT_MUST_CHECK struct rt_error *rt_block_add(struct rt_block_builder *builder, uint32_t op,
					    uint64_t ticks, const uint64_t *details,
					    size_t detail_count);

/* The memory that the builder holds. */
size_t rt_block_footprint(const struct rt_block_builder *builder);

/* Frees the columns. The builder may go on with another block. */
void rt_block_release(struct rt_block_builder *builder);
