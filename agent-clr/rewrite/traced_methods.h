/*
 * The record of each method that has had probes, and its numbers in the trace. One thread at a time
 * for each assembly.
 */
#pragma once

#include "agent-clr/instances.h"
#include "agent-clr/names/method_values.h"
#include "agent-clr/rewrite/async_shape.h"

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
	uint32_t async_role, state_machine;
	/* That recording may want some of its instantiations, and not others. */
	bool is_partly_chosen;
	/* See inlining_hints.h. */
	bool is_hinted;
	/* Its own IL, which the runtime no longer gives once a launch has replaced it. */
	const uint8_t *body;
	uint32_t body_size;
	struct rt_traced_method *next;
};

struct rt_opened_method {
	struct rt_traced_method *method;
	struct rt_il_body body;
	struct rt_async_shape async;
};

/*
 * Parses the method's own IL, and defines it in this recording if that is yet to be done. Errors
 * are as in il/body.h. Close `out` after one too.
 */
const char *rt_traced_method_open(struct rt_assembly *assembly, uint32_t token,
				  struct rt_opened_method *out);
void rt_traced_method_close(struct rt_opened_method *opened);

/* A generic method is named with its type parameters. False is a failure. */
bool rt_number_definition(struct rt_assembly *assembly, uint32_t token, uint32_t *number);

/* Frees the records of an unloaded assembly. */
void rt_traced_methods_forget(struct rt_assembly *assembly);
