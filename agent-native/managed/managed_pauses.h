/* The runtime's pauses, as the CLR agent tells them: see proto/pauses.h. */
#pragma once

#include "agent-native/managed/managed.h"
#include "proto/pauses.h"

/* Makes room for them. False if the recording does not want them, or there is none. */
RT_MANAGED_API bool rt_managed_expect_pauses(void);

/* These two take no lock, so the runtime may be stopped meanwhile. */

RT_MANAGED_API uint64_t rt_managed_ticks(void);

/* A pause that ends now. One for which there is no room is counted. */
RT_MANAGED_API void rt_managed_pause(enum rt_span_kind kind, uint16_t detail, uint32_t tid,
				     uint64_t start_ticks);
