/* Finds the ReadyToRun code that has a chosen method inlined, and so would miss its calls. */
#pragma once

#include "agent-clr/assemblies.h"

/* Call it once for each assembly, after it has been chosen or not, and added to the table. */
void rt_inliners_find(struct rt_assembly *loaded);

/* Whether the method's ReadyToRun code may hold a copy of a chosen method. */
bool rt_inliners_include(struct rt_assembly *assembly, uint32_t method);

/* Whether any of its code may. A profiler that was attached is not told which methods those are. */
bool rt_inliners_may_exist(const struct rt_assembly *host);
