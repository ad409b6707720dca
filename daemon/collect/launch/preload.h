/* How a program's loader is told of the native agent. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

RT_MUST_CHECK struct rt_error *rt_find_native_agent(char path[static PATH_MAX]);

struct rt_preload {
	/* For LD_PRELOAD; and for LD_LIBRARY_PATH, unless it is empty. */
	char library[2 * PATH_MAX], search[2 * PATH_MAX];
};

/* A service's has no '$', so that it is the same in a unit's file and on a shell's line. */
RT_MUST_CHECK struct rt_error *rt_preload_find(bool is_for_service, struct rt_preload *out);

/* Whether the program at `path` would come to harm by a command's rt_preload. */
bool rt_preload_would_harm(const char *path);
