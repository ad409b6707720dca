/*
 * How context switches reach the collector. Whoever starts a recording opens one perf event for
 * each CPU, with its own rights, and every later thread and child inherits them. Each goes to the
 * collector in an RT_GREETING_SWITCHES, and one with no descriptor ends the set: its
 * `geometry.blocks` is their number, and `geometry.threads`, unless 0, the number up to the last
 * CPU that is online. The collector hangs up on that one when it has mapped the set. Nobody else
 * may: some kernels charge the user for a second mapping, and never give that back.
 *
 * An attach may send several sets, and then an empty one. Records from before its `start_ticks`,
 * which is in CLOCK_MONOTONIC, may be from some of a thread's CPUs only.
 */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* For the last greeting's `error`, beside those of perf_event_open. */
enum {
	/* The user may lock no more memory. */
	RT_SWITCHES_NO_MEMORY = ENOBUFS,
	/* A service has a seccomp filter, which might kill it for asking. */
	RT_SWITCHES_FILTERED = ECANCELED,
	/* CLOCK_MONOTONIC is not the kernel's own. */
	RT_SWITCHES_SHIFTED_CLOCK = ETIME,
	RT_SWITCHES_NOT_WANTED = ENOMSG,
	/* Only the collector finds these two. The kernel gives ids as their opener sees them. */
	RT_SWITCHES_OTHER_NAMESPACE = EXDEV,
	RT_SWITCHES_NOT_SENT = ENOLINK,
};

enum {
	RT_MAX_SWITCH_BUFFERS = 4096,
	/* Small, as a traced program's io_uring counts it against the user's RLIMIT_MEMLOCK. */
	RT_ALL_SWITCH_BYTES = 2 << 20,
	RT_MOST_SWITCH_BYTES = 256 << 10,
	RT_LEAST_SWITCH_BYTES = 16 << 10,
	/* Of all the sets that come with a ticket. */
	RT_MOST_TAPPED_BYTES = 64 << 20,
};

/* What ends every record. */
struct rt_switch_stamp {
	uint32_t pid, tid;
	uint64_t monotonic_ns;
};

/* The kernel wakes the collector when a buffer is half full. */
static inline struct perf_event_attr rt_switch_event(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.context_switch = 1,
		/* An exec shows that its thread is running, and an exit that it is gone. */
		.comm = 1,
		.task = 1,
		.inherit = 1,
		/* With these, perf_event_paranoid may be 2. */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/*
 * Of one CPU's mapping, less its first page. A virtual machine may have
 * hundreds of CPUs that could be plugged in, beyond the `online` ones.
 */
static inline size_t rt_switch_buffer_bytes(size_t cpu, size_t online, size_t page_bytes)
{
	size_t bytes = cpu < online ? RT_MOST_SWITCH_BYTES : RT_LEAST_SWITCH_BYTES;
	while (bytes > RT_LEAST_SWITCH_BYTES && bytes * online > RT_ALL_SWITCH_BYTES)
		bytes /= 2;
	return bytes < page_bytes ? page_bytes : bytes;
}
