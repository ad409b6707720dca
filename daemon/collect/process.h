/*
 * A traced process: its ring, its run of segments, and the thread that moves one into the other.
 * That thread sleeps on the ring's doorbell, which no event loop can wait for.
 */
#pragma once

#include "collect/recording.h"
#include "proto/handshake.h"

struct rt_traced_process;

struct rt_process_origin {
	uint64_t id, parent_id;
	/* As the collector sees it. */
	pid_t pid;
	/* The process that forked it, if that is still open; else NULL. */
	struct rt_traced_process *forked_from;
};

/* Starts draining. Does not keep `ring_fd`. */
RT_MUST_CHECK struct rt_error *rt_traced_process_open(struct rt_recording_state *recording,
						      const struct rt_greeting *greeting,
						      int ring_fd,
						      const struct rt_process_origin *origin,
						      struct rt_traced_process **out);

/* Shows the agent that the collector lives, however long the draining thread is kept busy. */
void rt_traced_process_beat(struct rt_traced_process *process);

bool rt_traced_process_has_hooks(const struct rt_traced_process *process);

/* Has the rest drained and written, and then the collector woken. `ticks` may be 0, for now. */
void rt_traced_process_end(struct rt_traced_process *process, Rt__EndCause cause, uint64_t ticks);

bool rt_traced_process_is_finished(const struct rt_traced_process *process);

/* Once it is finished: frees it, and gives what was written. */
struct rt_written_totals rt_traced_process_close(struct rt_traced_process *process);
