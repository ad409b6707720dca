/* Cuts a block in two at an instant. Read one after the other, the halves say what the whole did.
 */
#pragma once

#include "trace/write/block_builder.h"
#include "trace/write/block_replay.h"

/*
 * `replay` has just begun, and `ticks` lies within its block and before the end. The first of the
 * zeroed `halves` gets the ops up to and with that instant, and ends there. Release both.
 */
RT_MUST_CHECK struct rt_error *rt_block_cut(struct rt_replay *replay, uint64_t ticks, bool is_fast,
					    struct rt_block_builder halves[static 2]);
