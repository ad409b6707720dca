/* Compresses a built block into its two messages. */
#pragma once

#include "proto/trace.pb-c.h"
#include "trace/write/block_builder.h"

/* A compressor and its buffers, for one thread at a time. */
struct rt_block_encoder;

RT_MUST_CHECK struct rt_error *rt_block_encoder_new(struct rt_block_encoder **out);
void rt_block_encoder_free(struct rt_block_encoder *encoder);

/*
 * Empties the builder into two messages, all but `events->thread`. They point into the encoder, and
 * hold until its next use.
 */
RT_MUST_CHECK struct rt_error *rt_block_encode(struct rt_block_encoder *encoder,
					       struct rt_block_builder *builder, Rt__Events *events,
					       Rt__Columns *columns);

/* The same, but the columns are not compressed, and so are not to be stored. */
RT_MUST_CHECK struct rt_error *rt_block_lay_out(struct rt_block_encoder *encoder,
						struct rt_block_builder *builder,
						Rt__Events *events, Rt__Columns *columns);
