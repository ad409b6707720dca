/* The agent's one thread, which takes the orders of proto/control.h and ends what they began. */
#pragma once

#include "agent-clr/com.h"

/* The runtime's callbacks when it loads the agent into a running program, and when that ends. */
rt_hresult rt_on_attach(void *self, struct rt_unknown *info);
rt_hresult rt_on_attach_complete(void);
rt_hresult rt_on_shutdown(void);

/* Has an agent that is already the profiler listen. One that was launched has no thread so far. */
void rt_control_start(void);
