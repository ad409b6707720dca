#include "collect/launch/heirs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>

#include "base/cleanup.h"
#include "base/kernel_file.h"

enum {
	MOST_IDS_TO_TRY = 256
};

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

/* 0 if the kernel does not tell. */
static long newest_id(void)
{
	char text[16];
	rt_read_kernel_file(text, sizeof(text), "/proc/sys/kernel/ns_last_pid");
	return strtol(text, NULL, 10);
}

/* The id of a thread gives EINVAL or ENOENT, by the kernel's version. */
static bool may_be_process(pid_t id)
{
	RT_CLEANUP(rt_close_fd) int fd = pidfd_open(id, 0);
	return fd >= 0 || (errno != ESRCH && errno != EINVAL && errno != ENOENT);
}

bool rt_may_have_heirs(pid_t pid)
{
	long newest = newest_id();
	if (newest < pid || newest - pid > MOST_IDS_TO_TRY)
		return true;
	for (pid_t id = pid + 1; id <= newest; id++) {
		if (may_be_process(id))
			return true;
	}
	/* One may have started another and ended meanwhile. */
	return newest_id() != newest;
}
