/* What the collector is told of an assembly, so that it can find its source lines. */
#pragma once

#include "agent-clr/assemblies.h"

/* Defines a chosen assembly in the trace, and gives its number. */
uint32_t rt_define_assembly(const struct rt_assembly *assembly);
