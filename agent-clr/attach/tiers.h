/*
 * Finds the methods that may never be optimized. If a method gets a new version just as the old one
 * has proved hot, the runtime ends the count of calls for both, and optimizes only the old one. The
 * new one then keeps its first, slow code until it is put in place again. Any thread.
 */
#pragma once

#include "agent-clr/com.h"

/* Takes each compilation as it begins; the first version is 0. True if a later one replaced it. */
bool rt_tiers_is_outdated(rt_function_id function, uintptr_t version);

/* Call it as every method goes back to its first version. */
void rt_tiers_note_revert(void);

/* Whether the runtime has no hot method waiting, which a new version would hold back in turn. */
bool rt_tiers_are_settled(void);
