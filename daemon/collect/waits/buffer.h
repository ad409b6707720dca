/* One CPU's buffer of perf records, as the collector maps it. It trusts none of it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/vector.h"
#include "proto/switches.h"

enum rt_switch_kind {
	RT_SWITCH_IN,
	RT_SWITCH_BLOCKS,
	RT_SWITCH_PREEMPTED,
	/* Any other sign that it is running. */
	RT_SWITCH_RUNS,
	RT_SWITCH_EXITS,
	/* Records of any thread may be missing after this. */
	RT_SWITCH_OVERFLOW,
};

struct rt_switch {
	struct rt_switch_stamp stamp;
	enum rt_switch_kind kind;
};

typedef RT_VECTOR(struct rt_switch) rt_switch_list;

struct rt_switch_buffer {
	int fd;
	/* Who sent it, as the kernel says. */
	pid_t sender;
	/* Those of a set arrive in the order of their CPUs. */
	uint64_t serial;
	/* NULL until its set is whole. */
	struct perf_event_mmap_page *page;
	size_t page_bytes, data_bytes;
	uint64_t tail, last_ns;
	/* Losses that were counted before the kernel told of them. */
	uint64_t presumed_lost;
};

/* Gives an errno value, or 0. See rt_switch_buffer_bytes(). */
int rt_switch_buffer_map(struct rt_switch_buffer *buffer, size_t cpu, size_t online);

/* Appends the records from before `until_ns`, and adds to `*lost`. */
RT_MUST_CHECK struct rt_error *rt_switch_buffer_read(struct rt_switch_buffer *buffer,
						     uint64_t until_ns, rt_switch_list *out,
						     uint64_t *lost);

bool rt_switch_buffer_is_filling(const struct rt_switch_buffer *buffer);

/* Whether all that could write to it have ended. */
bool rt_switch_buffer_is_over(const struct rt_switch_buffer *buffer);

void rt_switch_buffer_close(struct rt_switch_buffer *buffer);
