/*
 * Beginning and ending a recording in a program that is already running. These take the loader's
 * locks and allocate, so the thread must be at a point where it could call dlopen. Each gives 0 or
 * an errno value, and after EAGAIN should be called again a little later.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Starts a recording with a new ring, and points the program's hooks at the agent. The arguments
 * are as the variables of proto/handshake.h. EBUSY: one is running.
 */
__attribute__((visibility("default"))) int rt_agent_attach(const char *socket_name,
							   const char *settings);

/*
 * Ends the attached recording if it has this ticket or has lost its collector, puts the hooks back,
 * and lets go of the ring.
 */
__attribute__((visibility("default"))) int rt_agent_detach(uint64_t ticket);

/*
 * For a guardian that patches a module: see proto/stubs.h. The first maps an area, and the second
 * tells the collector of it once it is filled in.
 */
__attribute__((visibility("default"))) int rt_agent_map_stubs(uint64_t module_start,
							      uint64_t module_end, uint64_t size);
__attribute__((visibility("default"))) int rt_agent_use_stubs(uint64_t module_start,
							      uint64_t module_end, uint64_t size);

/* Whether a recording runs and has its collector. Any thread may ask, at any point. */
__attribute__((visibility("default"))) bool rt_agent_is_recording(void);
