#include "agent-clr/attach/activity.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/clock.h"

struct rt_sleeper {
	uint32_t tid;
	uint64_t cpu_ns;
};

/* The clock that pthread_getcpuclockid() gives, which wants a pthread_t. */
uint64_t rt_thread_cpu_ns(uint32_t tid)
{
	return rt_clock_ns((clockid_t)(~tid << 3 | 6));
}

char rt_thread_state(uint32_t tid)
{
	char text[64];
	snprintf(text, sizeof(text), "/proc/self/task/%u/stat", tid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	ssize_t size = read(fd, text, sizeof(text));
	close(fd);
	const char *name_end = size > 2 ? memrchr(text, ')', size - 2) : NULL;
	if (!name_end)
		return 0;
	return name_end[2];
}

static bool add_if_asleep(struct rt_sleepers *sleepers, uint32_t tid)
{
	/* Read first, so that a thread that wakes after either reading is seen to have run. */
	const uint64_t cpu_ns = rt_thread_cpu_ns(tid);
	if (rt_thread_state(tid) == 'R')
		return true;
	if (sleepers->count == sleepers->room) {
		sleepers->room = 2 * sleepers->room + 1;
		struct rt_sleeper *items =
			reallocarray(sleepers->items, sleepers->room, sizeof(*items));
		if (!items)
			return false;
		sleepers->items = items;
	}
	sleepers->items[sleepers->count++] = (struct rt_sleeper){tid, cpu_ns};
	return true;
}

static int compare_ids(const void *first, const void *second)
{
	const struct rt_sleeper *a = first, *b = second;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

bool rt_sleepers_list(struct rt_sleepers *out)
{
	/* The /proc of another PID namespace knows the threads by other ids. */
	DIR *tasks = rt_thread_state(gettid()) ? opendir("/proc/self/task") : NULL;
	if (!tasks)
		return false;
	bool goes_on = true;
	for (const struct dirent *task; goes_on && (task = readdir(tasks));) {
		const uint32_t tid = strtoul(task->d_name, NULL, 10);
		goes_on = !tid || add_if_asleep(out, tid);
	}
	closedir(tasks);
	if (out->count)
		qsort(out->items, out->count, sizeof(*out->items), compare_ids);
	return goes_on;
}

bool rt_has_slept_on(const struct rt_sleepers *sleepers, uint32_t tid)
{
	if (!sleepers->count)
		return false;
	const struct rt_sleeper *found = bsearch(&(struct rt_sleeper){.tid = tid}, sleepers->items,
						 sleepers->count, sizeof(*found), compare_ids);
	return found && found->cpu_ns == rt_thread_cpu_ns(tid);
}
