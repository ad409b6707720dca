/* Judges a rewritten method against the original, by the bytes that were emitted. */
#pragma once

#include "agent-clr/il/wrap.h"

/* Each is `ldc.i4.N; pop`: 1726 on entry, 1826 on leaving and 1926 on an exception. */
struct rt_il_probes rt_marker_probes(uint32_t result_local);

/* Where the instruction at `index` stood in the code, which ends at `code_size`. */
uint32_t rt_offset_of(const struct rt_il_body *body, uint32_t index, uint32_t code_size);
uint32_t rt_code_size(const uint8_t *method);

/*
 * Wraps a method in the marker probes. Returns the library's reason if it refuses; and if the
 * result is not the original with probes in the right places, aborts with `name`.
 */
const char *rt_check_wrap(const char *name, const uint8_t *bytes, size_t size,
			  uint32_t result_local);
