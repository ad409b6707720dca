/* Tells real entries from inlined copies, and sizes their frames, with no need for DWARF. */
#pragma once

#include "symbols/frames.h"
#include "symbols/image.h"
#include "symbols/symbol_table.h"

/* Fails only for memory. */
RT_MUST_CHECK struct rt_error *rt_hook_site_examine(const struct rt_symbol_table *symbols,
						    struct rt_frames *frames,
						    const struct rt_hook_call *call,
						    struct rt_hook_site *out);
