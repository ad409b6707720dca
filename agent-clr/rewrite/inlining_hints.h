/*
 * The JIT inlines small, hot methods by its profile of their callers. It keeps one profile for each
 * method, of the IL that it saw first, and so has none for a caller that has been given probes.
 * What the budget mutes is hot, and is marked as AggressiveInlining in that profile's stead.
 */
#pragma once

#include "agent-clr/rewrite/traced_methods.h"

/* For a method that has lost its probes. Does nothing if it is large, or says otherwise itself. */
void rt_inlining_hint(struct rt_traced_method *method);

/* Gives the assembly's methods their own flags back. */
void rt_inlining_hints_withdraw(struct rt_assembly *assembly);
