/*
 * The versions of methods that the runtime makes for a profiler (ReJIT). One thread at a time, and
 * never for an assembly that can be unloaded.
 */
#pragma once

#include "agent-clr/com.h"

/* Adds to the next request. */
void rt_versions_queue(struct rt_method_ref method);

/*
 * Has each queued method, and each that has one inlined, compiled anew at its next call. Gives 0 or
 * an errno value.
 */
int rt_versions_request(void);

/* Any thread: whether it is within that call. */
bool rt_versions_is_requesting(void);

/* Remembers a method that the runtime gave a new version by itself, as it does an inliner. */
void rt_versions_note(struct rt_method_ref method);

/* All that were requested or noted go back to their first code. */
void rt_versions_revert(void);
