/* mlockall would count the whole sparse ring against the program's limit, and then fill it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"

/* `line` is one of /proc/self/maps. Like mlockall, this passes over what cannot be touched. */
static int lock_mapping(const char *line, int flags)
{
	char *rest;
	uintptr_t start = strtoul(line, &rest, 16);
	uintptr_t end = strtoul(rest + 1, &rest, 16);
	if (strstr(line, "/memfd:ringtrace") || strstr(line, "[v"))
		return 0;
	bool is_readable = rest[1] == 'r';
	int result = mlock2((void *)start, end - start,
			    flags & MCL_ONFAULT || !is_readable ? MLOCK_ONFAULT : 0);
	return is_readable ? result : 0;
}

RT_EXPORT int mlockall(int flags)
{
	bool is_valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	FILE *maps = rt_agent.ring.header && is_valid && flags & MCL_CURRENT
			     ? fopen("/proc/self/maps", "re")
			     : NULL;
	if (!maps)
		return RT_NEXT(mlockall)(flags);

	int result = flags & MCL_FUTURE ? RT_NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
	char *line = NULL;
	size_t capacity = 0;
	while (result == 0 && getline(&line, &capacity, maps) > 0)
		result = lock_mapping(line, flags);
	int code = errno;
	free(line);
	fclose(maps);
	if (result < 0)
		munlockall();
	errno = code;
	return result;
}
