/* Pointing the program's imports at an agent that came too late for the loader to do it. */
#pragma once

#include <link.h>
#include <stdbool.h>

/*
 * To the agent, or back to where they led; also in the modules that are loaded from now on. Within
 * a section, and not under the lock.
 */
void rt_rebind_all(bool to_agent);

/* One that _dl_find_object knows the module by. */
uintptr_t rt_address_within(const struct dl_phdr_info *module);
