/* From an address in managed code to its place in the method's own IL. */
#pragma once

#include "agent-clr/com.h"

#define RT_UNKNOWN_IL_OFFSET UINT32_MAX

/*
 * For a return address, give one less. The runtime takes rewritten IL back to the original by the
 * map that it was given. It may wait.
 */
uint32_t rt_il_offset_at(uintptr_t code);

/* The map of the code that begins at `start`, for the caller to free. It may be empty. */
struct rt_native_range *rt_native_map(uintptr_t start, uint32_t *count);
