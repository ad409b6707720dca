/* Which recording a service's process belongs to: its unit's, or else its ancestors'. */
#pragma once

#include "serve/recordings/state.h"

/* Learns who is in the recording, and stops it if it has been empty for a while. */
void rt_routing_update(struct rt_running *running, const Rt__Report *report);
