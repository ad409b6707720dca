/* Which of the process's threads are at work, as the kernel sees them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t rt_thread_cpu_ns(uint32_t tid);

/* As ps shows it, or 0. */
char rt_thread_state(uint32_t tid);

/* The threads that slept at one moment. Zero it, and free() its items. */
struct rt_sleepers {
	struct rt_sleeper *items;
	size_t count, room;
};

/* False if the threads cannot be listed, or memory is short. */
bool rt_sleepers_list(struct rt_sleepers *out);

/* Whether the thread is one of them, and has not run since. */
bool rt_has_slept_on(const struct rt_sleepers *sleepers, uint32_t tid);
