/* Copies what the JIT reports of each compilation into the ring's journal; see proto/jit.h. */
#pragma once

#include "agent-clr/com.h"

/* Does nothing unless the patterns ask for it. If the runtime refuses, the user is told. */
void rt_jit_watch(void);

/* Waits for the callbacks that are under way. Does nothing if it is not watching. */
void rt_jit_stop_watching(void);

/* Any event of the runtime's provider. */
void rt_jit_hear(uint32_t id, const uint8_t *payload, uint32_t size);
