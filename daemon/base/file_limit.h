/* The usual soft limit on open files is there for select(), which nothing here uses. */
#pragma once

#include <sys/resource.h>

/* To the hard limit. Gives what they were. */
static inline struct rlimit rt_raise_file_limit(void)
{
	struct rlimit before = {0};
	if (getrlimit(RLIMIT_NOFILE, &before) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){before.rlim_max, before.rlim_max});
	return before;
}
