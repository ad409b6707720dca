/*
 * Tells the collector of garbage collections, compilations and waits for locks. It asks the runtime
 * for nothing that changes how that collects. The callbacks come on the thread that is delayed.
 */
#pragma once

#include "agent-clr/com.h"

/* Does nothing unless the recording wants them. `events` are monitored too. */
void rt_pauses_watch(uint32_t events);
void rt_pauses_stop_watching(void);

/* Any event of the runtime's provider. */
void rt_pauses_hear(uint32_t id, const uint8_t *payload, uint32_t size);

rt_hresult rt_on_jit_begun(void *self, rt_function_id function);
rt_hresult rt_on_jit_ended(void *self, rt_function_id function);
rt_hresult rt_on_thread_stopped(void);
rt_hresult rt_on_thread_resumed(void);
