/* Gathers one process's switches, stalls and pauses into Waits messages. */
#pragma once

#include "collect/waits/switches.h"
#include "trace/write/segment_writer.h"

/* Zeroed, it records nothing and can be destroyed. For the thread that drains, but as said. */
struct rt_wait_log {
	struct rt_switch_claim claim;
	const struct rt_ring *ring;
	struct rt_segment_writer *writer;
	/* Its ids are not those that the collector sees. */
	bool is_in_namespace;
	uint64_t start_ticks, pause_tail, last_pause_ticks, lost_pauses_seen;
	/* Set it if the process has become another program, whose time begins then. */
	uint64_t exec_ticks;
	/* What the trace has been told: the denial, and whether it has pauses. */
	bool has_told, told_pauses;
	int told_denial;

	/* Guards `spans` while streams are drained. */
	pthread_mutex_t lock;
	struct rt_span_column spans;
	uint64_t lost_pauses;
};

/* Once the fields up to `start_ticks` have been filled in. */
RT_MUST_CHECK struct rt_error *rt_wait_log_begin(struct rt_wait_log *log);
void rt_wait_log_destroy(struct rt_wait_log *log);

/* From any thread that drains a stream. */
RT_MUST_CHECK struct rt_error *rt_wait_log_stall(struct rt_wait_log *log, uint32_t tid,
						 uint64_t start_ticks, uint64_t end_ticks);

/* Takes the pauses out of the ring, and writes if much has gathered. */
RT_MUST_CHECK struct rt_error *rt_wait_log_drain(struct rt_wait_log *log);

/* Writes the time up to now. See rt_states_take() for `is_all`. */
RT_MUST_CHECK struct rt_error *rt_wait_log_write(struct rt_wait_log *log, bool is_all);
