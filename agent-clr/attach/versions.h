/*
 * The versions of methods that the runtime makes for a profiler (ReJIT). One thread at a time, and
 * never for an assembly that can be unloaded.
 */
#pragma once

#include "agent-clr/com.h"

/* Two arrays, as the runtime takes them. It begins as zeros. */
struct rt_batch {
	rt_module_id *modules;
	uint32_t *tokens;
	uint32_t count, room;
	bool lacked_memory;
};

void rt_versions_queue(struct rt_batch *batch, struct rt_method_ref method);

/*
 * Has each method of the batch, and each that has one inlined, compiled anew at its next call. It
 * empties the batch, and gives 0 or an errno value.
 */
int rt_versions_request(struct rt_batch *batch);

/* Any thread: whether it is within that call. */
bool rt_versions_is_requesting(void);

/* Remembers a method that the runtime gave a new version by itself, as it does an inliner. */
void rt_versions_note(struct rt_method_ref method);

/* All that were queued or noted go back to their first code. */
void rt_versions_revert(void);

/* Empties a batch that will not be requested. */
void rt_versions_drop(struct rt_batch *batch);
