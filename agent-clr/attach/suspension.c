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

struct threads {
	struct thread *items;
	size_t count, room;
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

bool rt_visit_managed_threads(rt_thread_visitor *visit, void *context)
{
	struct rt_module_list *list = NULL;
	bool goes_on = RT_CALL(rt_runtime, EnumThreads, &list) >= 0;
	uintptr_t thread;
	for (uint32_t taken, tid; goes_on && RT_CALL(list, Next, 1, &thread, &taken) == RT_S_OK;) {
		if (RT_CALL(rt_runtime, GetThreadInfo, thread, &tid) >= 0 && tid)
			goes_on = visit(context, thread, tid);
	}
	rt_release(list);
	return goes_on;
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

static bool add_other_thread(void *context, uintptr_t thread, uint32_t tid)
{
	(void)thread;
	struct threads *threads = context;
	if (threads->count == threads->room) {
		threads->room = 2 * threads->room + 1;
		struct thread *items = reallocarray(threads->items, threads->room, sizeof(*items));
		if (!items)
			return false;
		threads->items = items;
	}
	if (tid != (uint32_t)gettid())
		threads->items[threads->count++] = (struct thread){.tid = tid};
	return true;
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

static struct threads list_other_threads(void)
{
	struct threads threads = {0};
	rt_visit_managed_threads(add_other_thread, &threads);
	return threads;
}

/* Frees the list. */
static void await_rest_of(struct threads threads)
{
	for (int round = 0, looks = 0; round < MOST_ROUNDS && looks < MOST_LOOKS; round++) {
		size_t busy = find_busy(threads.items, threads.count, looks);
		if (!busy)
			break;
		for (; busy && looks < MOST_LOOKS; looks++) {
			usleep(LOOK_MICROSECONDS);
			busy = find_busy(threads.items, busy, looks);
		}
	}
	free(threads.items);
}

void rt_await_rest(void)
{
	await_rest_of(list_other_threads());
}

void rt_resume_runtime_until_rest(void)
{
	const struct threads threads = list_other_threads();
	rt_resume_runtime();
	await_rest_of(threads);
}
