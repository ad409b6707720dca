/* Finds the method that generated code was written in, which its name gives only in part. */
#pragma once

#include "agent-clr/assemblies.h"

/* The holder of `method` if it is one of several overloads; else 0. Not from within a probe. */
uint32_t rt_overloaded_holder(const struct rt_assembly *assembly, uint32_t method);

/*
 * How many of the type parameters of `method`, from the one at `first` on, it has from its holder.
 * Those of its type are counted before its own. The rest belong to local functions.
 */
uint32_t rt_count_holders_parameters(struct rt_import *import, uint32_t method, uint32_t first);
