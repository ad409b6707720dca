/* Copies what the JIT reports of each compilation into the ring's journal; see proto/jit.h. */
#pragma once

#include "agent-clr/com.h"

/* Does nothing unless the patterns ask for it. If the runtime refuses, the user is told. */
void rt_jit_watch(void);

/* Waits for the callbacks that are under way. Does nothing if it is not watching. */
void rt_jit_stop_watching(void);

rt_hresult rt_on_runtime_event(void *self, uintptr_t provider, uint32_t id, uint32_t version,
			       uint32_t metadata_size, const uint8_t *metadata, uint32_t size,
			       const uint8_t *payload);
