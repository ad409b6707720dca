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
	/* Counted, and not timed, as a quota of CPU time may stop the whole process meanwhile. */
	MOST_LOOKS = 400,
	LOOK_MICROSECONDS = 250,
	/* A thread that works this long without stopping is in the program's native code. */
	LONGEST_WORK_NS = 10 * 1000 * 1000,
};

struct thread {
	uint32_t tid;
	uint64_t first_cpu_ns, last_cpu_ns;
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

/* One that waits for a CPU or for a page may be anywhere. */
static bool is_asleep(uint32_t tid)
{
	char text[64];
	snprintf(text, sizeof(text), "/proc/self/task/%u/stat", tid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return true;
	ssize_t size = read(fd, text, sizeof(text));
	close(fd);
	const char *name_end = size > 2 ? memrchr(text, ')', size - 2) : NULL;
	return !name_end || (name_end[2] != 'R' && name_end[2] != 'D');
}

/* It must not have run since the last look either, or it may have woken another. */
static bool is_at_rest(struct thread *thread)
{
	uint64_t before = thread->last_cpu_ns;
	bool is_sleeping = is_asleep(thread->tid);
	thread->last_cpu_ns = cpu_ns_of(thread->tid);
	return (is_sleeping && thread->last_cpu_ns == before) ||
	       thread->last_cpu_ns > thread->first_cpu_ns + LONGEST_WORK_NS;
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
		    tid != (uint32_t)gettid()) {
			uint64_t cpu_ns = cpu_ns_of(tid);
			threads[(*count)++] = (struct thread){tid, cpu_ns, cpu_ns};
		}
	}
	rt_release(list);
	return threads;
}

static bool are_all_at_rest(struct thread *threads, size_t count)
{
	bool are_all = true;
	for (size_t i = 0; i < count; i++)
		are_all &= is_at_rest(&threads[i]);
	return are_all;
}

void rt_await_rest(void)
{
	size_t count;
	struct thread *threads = list_other_threads(&count);
	for (int looks = 0; looks < MOST_LOOKS && !are_all_at_rest(threads, count); looks++)
		usleep(LOOK_MICROSECONDS);
	free(threads);
}
