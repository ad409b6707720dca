#include "collect/heirs.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

RT_DEFINE_CLEANUP(FILE, fclose)

static bool began_with(long pid, const char *variable)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%ld/environ", pid);
	RT_CLEANUP(fclose_at) FILE *environment = fopen(path, "re");
	RT_CLEANUP(rt_free) char *entry = NULL;
	size_t capacity = 0;
	while (environment && getdelim(&entry, &capacity, '\0', environment) > 0) {
		if (strcmp(entry, variable) == 0)
			return true;
	}
	return false;
}

/* Not by becoming a subreaper, which would change what getppid() tells an orphan. */
size_t rt_count_heirs(const char *variable)
{
	RT_CLEANUP(closedir_at) DIR *processes = opendir("/proc");
	size_t count = 0;
	for (const struct dirent *entry; processes && (entry = readdir(processes));) {
		long pid = strtol(entry->d_name, NULL, 10);
		count += pid > 0 && began_with(pid, variable);
	}
	return count;
}
