/* Has the context switches of running processes recorded. */
#pragma once

#include "collect/launch/tap.h"
#include "instrument/target.h"

/*
 * Opens a zeroed tap on all their threads, and sends it. Close it once the recording has ended. An
 * error may only count the threads that were left out.
 */
RT_MUST_CHECK struct rt_error *rt_tap_targets(const rt_targets *targets,
					      const struct rt_agent_settings *agent,
					      struct rt_switch_tap *tap);
