/* From an address in managed code to its method, and its place in that method's own IL. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/names/text.h"

#define RT_UNKNOWN_IL_OFFSET UINT32_MAX

/* Zero it. It has assemblies of its own, as the table has none while nothing is recorded. */
struct rt_describer {
	struct rt_assembly *assemblies;
};

struct rt_code_place {
	uint32_t token, il_offset;
	/* Belongs to the describer. NULL if it is not known. */
	const struct rt_assembly *assembly;
	uint8_t mvid[16];
	struct rt_text name;
};

/*
 * For a return address, give one less. No assembly may be unloaded while the describer lives. It
 * may wait, and the runtime answers only a thread that has never run managed code.
 */
void rt_describe_code(struct rt_describer *describer, rt_function_id function, uintptr_t code,
		      struct rt_code_place *out);

void rt_describer_free(struct rt_describer *describer);

/* The map of the code that begins at `start`, for the caller to free. It may be empty. */
struct rt_native_range *rt_native_map(uintptr_t start, uint32_t *count);
