/* Names methods as the programmer wrote them; docs/dotnet.md has the rules. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/names/method_values.h"
#include "agent-clr/names/type_names.h"

/* How many type parameters a method has. Lists of arguments have those of its type first. */
struct rt_arity {
	uint32_t of_type, of_method;
};

struct rt_arity rt_arity_of(struct rt_import *import, uint32_t method);

/* The names of its type parameters, or unless that is NULL, `stand_in` for each. */
struct rt_type_list rt_type_parameters_of(struct rt_import *import, uint32_t method,
					  const char *stand_in);

/* Sets `name` to the method's, with those for its type arguments. */
void rt_name_definition(struct rt_text *name, struct rt_assembly *assembly, uint32_t method,
			const char *stand_in);

/* Defines one instantiation in the trace, and gives the number that its probes take. `holder` is
 * from rt_overloaded_holder(), and `values` may be NULL. */
uint32_t rt_define_method(struct rt_assembly *assembly, uint32_t method, uint32_t holder,
			  struct rt_type_list arguments, const struct rt_method_values *values);
