/* The callers at each entry to a method that --stack has chosen. */
#pragma once

#include "agent-clr/com.h"

/* Records the entry with its callers. If the method is not one of those it only gives false. */
bool rt_enter_with_stack(uint32_t method, const struct rt_method_ref *definition);

/* An assembly is being unloaded, so other code may come to its addresses. It never waits. */
void rt_entry_stacks_forget_code(void);
