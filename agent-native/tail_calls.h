/*
 * _pexit runs before a tail call, and nothing runs when that returns. Where it is known to be
 * harmless, the hook makes that jump as a call, and records the leave once it has returned. Else it
 * tells the collector where the jump leads: see daemon/collect/pairing/tail_jumps.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Within a section, and the second under the lock. The RT_MODE_TAIL_BITS for a _pexit. */
uint32_t rt_tail_bits(const uint8_t *return_address);
uint32_t rt_tail_bits_of_new_site(const uint8_t *return_address);

/* For the hook of a function with this stack pointer. Whether it is to make the call. */
bool rt_tail_call_can_return(uint32_t site_bits, uintptr_t stack);

/* For the same, if it has recorded the leave instead. */
void rt_tail_call_tell(uint32_t site_bits, uintptr_t stack);

/* Under the lock, as a module is unloaded. */
void rt_tail_calls_forget(void);
