/*
 * _pexit runs before a tail call, whose time would so go to the function's caller. Where it is
 * known to be harmless, the hook makes that jump as a call, and records the leave once it has
 * returned.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The first byte of each jump that may be one. */
static inline bool rt_may_be_tail_call(const uint8_t *code)
{
	return *code == 0xe9 || *code == 0xff;
}

/* Within a section. Whether the x86-64 instruction at `code` is such a jump. */
bool rt_tail_call_can_return(const uint8_t *code);
