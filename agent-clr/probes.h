/* Writes the IL that calls the probes. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/async_shape.h"
#include "agent-clr/il/wrap.h"
#include "agent-clr/instances.h"
#include "agent-clr/method_values.h"

/* What a method's probes refer to. It lives as long as the assembly. */
struct rt_traced_method {
	/* With no levels, the root has the method's one number. */
	struct rt_instance_tree instances;
	/*
	 * Its one level is the type of `this`. Code that names a type parameter of its class would
	 * find it through `this`, which fails if that is null, and keeps it alive to the end.
	 */
	bool is_known_by_object;
	struct rt_method_ref definition;
	/* As rt_overloaded_holder() gives it. */
	uint32_t holder;
	struct rt_assembly *assembly;
	/* The one that its numbers are from. */
	_Atomic uint32_t recording;
	/* Of a generic method whose instantiation is not known, or 0. */
	uint32_t definition_number;
	/* What that recording takes of its values; or NULL. */
	struct rt_method_values *values;
	/* As in proto/async.h, for that recording. */
	uint32_t async_role;
	/* Its own IL, which the runtime no longer gives once a launch has replaced it. */
	const uint8_t *body;
	uint32_t body_size;
	struct rt_traced_method *next;
};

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
