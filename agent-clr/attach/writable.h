/*
 * As an assembly's metadata is first opened for writing, the runtime frees its tables under any
 * thread that is reading them (dotnet/runtime issue 127957). That is safe only while the assembly
 * loads, or while the program stands still.
 */
#pragma once

#include "agent-clr/assemblies.h"

/* Whether it has a chosen method, and not yet the tokens that probes need. */
bool rt_lacks_probe_tokens(const struct rt_assembly *assembly);

/* Opens all such assemblies in one short stop. Shut the gate first. False if none could be made. */
bool rt_make_assemblies_writable(void);
