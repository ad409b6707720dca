/* The methods of the core library that must not have probes, or whose counts would be wrong. */
#pragma once

#include "agent-clr/assemblies.h"

/* Why the method must run as it is, or NULL. */
const char *rt_barred_reason(struct rt_assembly *assembly, uint32_t method);
