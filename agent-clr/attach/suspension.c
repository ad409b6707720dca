#include "agent-clr/attach/suspension.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent-clr/runtime.h"
#include "proto/clock.h"

enum {
	MOST_TRIES = 1000,
	RETRY_MICROSECONDS = 1000,
	/* A thread that comes to rest may have woken another. */
	MOST_ROUNDS = 3,
	/* Counted, and not timed, as a quota of CPU time may stop the whole process meanwhile. */
	MOST_LOOKS = 3000,
	MOST_LOOKS_AT_DISK = 300,
	LOOK_MICROSECONDS = 250,
	/* A thread that works this long without stopping is in the program's native code. */
	LONGEST_WORK_NS = 10 * 1000 * 1000,
};

struct thread {
	uint32_t tid;
	uint64_t first_cpu_ns;
};

/* The runtime refuses during a collection. */
bool rt_suspend_runtime(void)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		if (RT_CALL(rt_runtime, SuspendRuntime) >= 0)
			return true;
		usleep(RETRY_MICROSECONDS);
	}
	return false;
}

void rt_resume_runtime(void)
{
	RT_CALL(rt_runtime, ResumeRuntime);
}

/* The clock that pthread_getcpuclockid() gives, which wants a pthread_t. */
static uint64_t cpu_ns_of(uint32_t tid)
{
	return rt_clock_ns((clockid_t)(~tid << 3 | 6));
}

/* As ps shows it, or 0. */
static char state_of(uint32_t tid)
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

/* One that waits for a CPU, or for a page from a disk, may be anywhere. */
static bool is_at_rest(struct thread *thread, int looks)
{
	const char state = state_of(thread->tid);
	if (state != 'R')
		return state != 'D' || looks >= MOST_LOOKS_AT_DISK;
	const uint64_t cpu_ns = cpu_ns_of(thread->tid);
	thread->first_cpu_ns = thread->first_cpu_ns ?: cpu_ns;
	return cpu_ns > thread->first_cpu_ns + LONGEST_WORK_NS;
}

/* The caller frees them. */
static struct thread *list_other_threads(size_t *count)
{
	struct rt_module_list *list = NULL;
	uint32_t room = 0;
	*count = 0;
	if (RT_CALL(rt_runtime, EnumThreads, &list) < 0)
		return NULL;
	RT_CALL(list, GetCount, &room);
	struct thread *threads = calloc(room + 1, sizeof(*threads));
	uintptr_t thread;
	for (uint32_t taken, tid;
	     threads && *count < room && RT_CALL(list, Next, 1, &thread, &taken) == RT_S_OK;) {
		if (RT_CALL(rt_runtime, GetThreadInfo, thread, &tid) >= 0 && tid &&
		    tid != (uint32_t)gettid())
			threads[(*count)++].tid = tid;
	}
	rt_release(list);
	return threads;
}

/* Moves them to the front, and gives their number. */
static size_t find_busy(struct thread *threads, size_t count, int looks)
{
	size_t busy = 0;
	for (size_t i = 0; i < count; i++) {
		if (is_at_rest(&threads[i], looks))
			continue;
		const struct thread found = threads[i];
		threads[i] = threads[busy];
		threads[busy++] = found;
	}
	return busy;
}

void rt_await_rest(void)
{
	size_t count;
	struct thread *threads = list_other_threads(&count);
	for (int round = 0, looks = 0; round < MOST_ROUNDS && looks < MOST_LOOKS; round++) {
		size_t busy = find_busy(threads, count, looks);
		if (!busy)
			break;
		for (; busy && looks < MOST_LOOKS; looks++) {
			usleep(LOOK_MICROSECONDS);
			busy = find_busy(threads, busy, looks);
		}
	}
	free(threads);
}
