/* Adds to an assembly's metadata what its probes refer to. A token that cannot be added is 0. */
#pragma once

#include "agent-clr/assemblies.h"
#include "agent-clr/names/method_names.h"

/* Sets assembly->tokens. Call it while the assembly loads, as it may need a new reference. */
void rt_tokens_declare_probes(struct rt_assembly *assembly);

uint32_t rt_tokens_add_signature(struct rt_emit *emit, const uint8_t *bytes, size_t size);

/* A TypeSpec for a method's type parameter, counting those of its type first. */
uint32_t rt_tokens_add_type_parameter(struct rt_emit *emit, struct rt_arity arity, uint32_t index);
