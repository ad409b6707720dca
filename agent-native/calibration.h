/* Measures what recording an event costs, on the real hooks, so that readers can take it out. */
#pragma once

#include "agent-native/state.h"

/* Within a section: at the first event and now and then after it, appends RT_NOTE_PROBE_COST. */
void rt_calibrate_if_due(struct rt_thread *thread);
