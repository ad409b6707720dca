/* What /proc tells of a .NET process, and the way into its temporary folder. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct rt_recorder;

/* Paths are as the process sees them. */
struct rt_dotnet_process {
	pid_t pid;
	/* In its own PID namespace, and that namespace's inode. */
	pid_t own_pid;
	ino_t pid_space;
	unsigned long long start_time;
	uid_t uid;
	char temporary_folder[PATH_MAX];
	/* Empty unless the CLR agent is loaded. */
	char agent[PATH_MAX];
	/* The file that its environment names, which counts only if it has stayed loaded. */
	char other_profiler[NAME_MAX + 1];
	bool has_other_profiler, has_profiling_off;
	int major_version;
};

#define RT_CLR_AGENT_NAME "libringtrace-clr.so"

RT_MUST_CHECK struct rt_error *rt_dotnet_process_read(pid_t pid, struct rt_dotnet_process *out);

/* Opens a path under the process's root, which no link can leave. Gives -1 and sets errno. */
int rt_dotnet_open(const struct rt_dotnet_process *process, const char *path, int flags);

/*
 * Connects to the socket `name` in its temporary folder, and makes sure that the process itself
 * listens there. The error's code is ENOENT or ECONNREFUSED if it does not.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_connect(const struct rt_dotnet_process *process,
						 const char *name, int type, int *out);

/* As recv() on such a socket. Until the answer begins it drives `recorder`, unless that is NULL. */
ssize_t rt_dotnet_receive(int fd, void *bytes, size_t size, const struct rt_recorder *recorder);
