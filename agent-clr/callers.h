/* The managed calls that were under way when an attached recording first saw a thread. */
#pragma once

#include "agent-clr/com.h"

/* As rt_managed_enter_slowly(), but it first tells the writer of those calls, if they are due. */
void rt_enter_slowly(uint32_t method, const struct rt_method_ref *definition);
