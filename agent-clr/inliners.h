/* Finds the ReadyToRun code that has a chosen method inlined, and so would miss its calls. */
#pragma once

#include "agent-clr/assemblies.h"

typedef void rt_inliner_visitor(struct rt_method_ref inliner);

/*
 * Call it once for each assembly, after it has been chosen or not, and added to the table. It looks
 * at that one and those before it. `visit` runs under the table's lock.
 */
void rt_inliners_find(struct rt_assembly *loaded, rt_inliner_visitor *visit);

/* A visitor, for rt_inliners_include(). */
void rt_inliners_remember(struct rt_method_ref inliner);

/* Whether the method's ReadyToRun code may hold a copy of a chosen method. */
bool rt_inliners_include(struct rt_assembly *assembly, uint32_t method);
