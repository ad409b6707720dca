/* Writes the IL that calls the probes. */
#pragma once

#include "agent-clr/il/wrap.h"
#include "agent-clr/rewrite/traced_methods.h"

struct rt_probe_plan {
	const struct rt_traced_method *method;
	/* A TypeSpec token for each of the method's type parameters. */
	const uint32_t *type_parameters;
	bool is_unguarded;
	struct rt_async_shape async;
	/* Locals: a native int; and for a generic method, an int32 and, with type_parameters, a
	 * TypedReference. */
	uint16_t exception_local, number_local, reference_local;
	/* For its values: the result's local, a pinned string, and a TypeSpec for each generic one.
	 */
	uint16_t result_local, pinned_local;
	uint32_t value_types[RT_VALUE_PARTS][RT_MAX_VALUES];
};

/* Sets the snippets of `out`, which lie in the result. The caller frees that; NULL is a failure. */
uint8_t *rt_probes_write(const struct rt_probe_plan *plan, struct rt_il_probes *out);
