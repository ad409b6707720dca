/*
 * Tells the collector of garbage collections, compilations and waits for locks. It asks the runtime
 * for nothing that changes how that collects. The callbacks come on the thread that is delayed.
 */
#pragma once

#include <stdbool.h>

#include "agent-clr/com.h"

/* Does nothing unless the recording wants them. */
void rt_pauses_watch(bool is_launch);
void rt_pauses_stop_watching(void);

/* Any event of the runtime's provider. */
void rt_pauses_hear(uint32_t id, const uint8_t *payload, uint32_t size);

rt_hresult rt_on_jit_begun(void *self, rt_function_id function);
rt_hresult rt_on_jit_ended(void *self, rt_function_id function);
rt_hresult rt_on_suspending(void *self, int32_t reason);
rt_hresult rt_on_collecting(void *self, int32_t count, const int32_t *is_collected, int32_t reason);
rt_hresult rt_on_resuming(void);
rt_hresult rt_on_thread_stopped(void);
rt_hresult rt_on_thread_resumed(void);
