/* Finds the enumeration that a signature names, in whichever loaded assembly defines it. */
#pragma once

#include "agent-clr/assemblies.h"

typedef void rt_enumerator_visitor(void *context, const char *name, uint64_t value);

/*
 * `type` is a TypeDef or TypeRef of `assembly`. Gives the rt_sig_element of its integer, or 0 if it
 * is no enumeration or cannot be found; only in the first case are its enumerators visited.
 */
uint8_t rt_enumeration_visit(struct rt_assembly *assembly, uint32_t type,
			     rt_enumerator_visitor *visit, void *context);
