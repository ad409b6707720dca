/* Cuts the block of a chunk in two. */
#pragma once

#include "trace/write/block_encoder.h"
#include "trace/write/block_replay.h"
#include "trace/write/chunk.h"

/* A zeroed one is ready. */
struct rt_cutter {
	struct rt_replay replay;
	struct rt_block_encoder *encoder;
};

/* As rt_block_cut(). The caller holds the halves that are not NULL, even after a failure. */
RT_MUST_CHECK struct rt_error *rt_chunk_cut(struct rt_cutter *cutter, const struct rt_chunk *block,
					    uint64_t ticks, bool is_fast,
					    struct rt_chunk *halves[static 2]);
void rt_cutter_free(struct rt_cutter *cutter);
