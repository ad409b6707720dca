/*
 * A traced process: its ring, its run of segments, and the thread that moves one into the other.
 * That thread sleeps on the ring's doorbell, which no event loop can wait for. A process with
 * nothing to record gets neither the thread nor a segment.
 */
#pragma once

#include "collect/drain.h"
#include "proto/handshake.h"

struct rt_traced_process;

struct rt_process_origin {
	uint64_t id, parent_id;
	/* As the collector sees it. */
	pid_t pid;
	/* The process that forked it, if that is still open; else NULL. */
	struct rt_traced_process *forked_from;
};

/* Does not keep `ring_fd`. If it needs a start, give it that or turn it away at once. */
RT_MUST_CHECK struct rt_error *rt_traced_process_open(struct rt_recording_state *recording,
						      const struct rt_greeting *greeting,
						      int ring_fd,
						      const struct rt_process_origin *origin,
						      struct rt_traced_process **out);

/* Whether it has something to record, and has been neither started nor turned away. */
bool rt_traced_process_needs_start(const struct rt_traced_process *process);
RT_MUST_CHECK struct rt_error *rt_traced_process_start(struct rt_traced_process *process);
/* Tells its agent to stop. */
void rt_traced_process_turn_away(struct rt_traced_process *process);

/* The memory that its calls may fill; or, once it is dead, that they do. */
uint64_t rt_traced_process_ring_bytes(const struct rt_traced_process *process, bool is_alive);

const char *rt_traced_process_executable(const struct rt_traced_process *process);

/* The program can write to it. */
const struct rt_ring_header *rt_traced_process_header(const struct rt_traced_process *process);

/* In its own ticks. */
uint64_t rt_traced_process_now(const struct rt_traced_process *process);

/* Fills in the process, which the row borrows, and once it is finished its totals. */
void rt_traced_process_describe(struct rt_traced_process *process, Rt__Row *row);

/* Shows the agent that the collector lives, however long the draining thread is kept busy. */
void rt_traced_process_beat(struct rt_traced_process *process);

bool rt_traced_process_has_hooks(const struct rt_traced_process *process);

/* Has the rest drained and written, and then the collector woken. `ticks` may be 0, for now. */
void rt_traced_process_end(struct rt_traced_process *process, Rt__EndCause cause, uint64_t ticks);

bool rt_traced_process_is_finished(const struct rt_traced_process *process);

/* Once it is finished: frees it, and gives what was written. */
struct rt_written_totals rt_traced_process_close(struct rt_traced_process *process);

/* The rest are for any thread, and the last two for any but the one that drives the collector. */

/* As the collector sees it. */
uint32_t rt_traced_process_pid(const struct rt_traced_process *process);

/* Lets go of them, and empties the list. */
void rt_traced_processes_release(rt_traced_processes *held);

/* Lists the processes that have greeted so far and are not closed. Release them even on failure. */
RT_MUST_CHECK struct rt_error *rt_traced_processes_hold(struct rt_recording_state *recording,
							rt_traced_processes *out);

/*
 * Drains all that is in its ring, and calls `visit` while no other thread drains it: be quick. Does
 * nothing for a process that has nothing to record, or has been written to its end.
 */
RT_MUST_CHECK struct rt_error *
rt_traced_process_visit(struct rt_traced_process *process,
			struct rt_error *(*visit)(void *context, struct rt_drainer *drainer),
			void *context);
