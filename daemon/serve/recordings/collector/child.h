/* The process that makes one recording: ringtraced, run again by itself. */
#pragma once

#include "base/error.h"

#define RT_COLLECTOR_OPTION "collector"

/* The descriptors that it starts with. */
enum {
	/* Connected to the daemon, with a START to read. */
	RT_CHILD_CONTROL_FD = 3,
	/* Where later daemons connect. */
	RT_CHILD_LISTENER_FD,
	RT_CHILD_RECORDING_FILE_FD,
	/* Where a command's processes greet it. A service has none. */
	RT_CHILD_DOOR_FD,
	RT_CHILD_FD_END
};

/* Confines this process for good, and returns once the trace `id` is complete. */
RT_MUST_CHECK struct rt_error *rt_collector_child_run(const char *id);
