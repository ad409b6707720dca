/* How separate debug files are opened, as a confined reader cannot do that itself. */
#pragma once

#define RT_DEBUG_ROOT "/usr/lib/debug"

struct rt_debug_opener {
	/* Gives a regular file that the caller closes, or a negative number. */
	int (*open)(void *context, const char *path);
	void *context;
};

/* With this process's own rights. */
extern const struct rt_debug_opener rt_debug_opener_direct;
