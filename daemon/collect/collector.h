/* Records every process that greets it into one trace. One thread drives it; it starts others. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collect/choice/chooser.h"
#include "collect/functions/patch_requests.h"
#include "symbols/debug_opener.h"
#include "trace/write/segment_writer.h"

struct rt_collector;

/* What ties a collector to the daemon. These are called on the thread that drives it. */
struct rt_collector_host {
	/* Readable when `dispatch` has work to do. */
	int fd;
	void (*dispatch)(void *context);
	/*
	 * NULL unless agents come through the host. It must then hand over every connection that
	 * has been made so far, and call rt_collector_end_round(), now or later.
	 */
	void (*begin_round)(void *context);
	/* Takes the socket of an RT_GREETING_LAUNCHER. */
	void (*take_launcher)(void *context, int fd);
	void *context;
	struct rt_debug_opener debug_opener;
};

struct rt_collector_options {
	/* Borrowed; -1 if agents come through the host. */
	int listener;
	/* Greetings with any other are ignored. */
	uint64_t ticket;
	/* Whose recording it is. */
	uid_t uid;
	/* NULL for none. It must outlive the collector. */
	const struct rt_collector_host *host;
	struct rt_segment_sink sink;
	/* It must outlive the collector. */
	struct rt_chooser *chooser;
	/* So must these: how the `recording` file begins, and where a local trace is, or NULL. */
	const struct rt_frames *heading;
	const char *path;
	struct rt_patcher patcher;
	/* Gets each thing that the user should know, one at a time, on any thread. */
	void (*notice)(void *context, const char *text);
	void *context;
};

/* Processes that are traced at once, and the sum of the rings of those with hooks. */
struct rt_allowance {
	uint64_t processes, ring_bytes;
};

struct rt_collector_status {
	/* All so far, and those of them with hooks that have ended. */
	uint64_t processes, ended_with_hooks;
	/* Those that could not be traced, each with a notice that says why. */
	uint64_t refused;
	/* Children of fork: as their parents' rings counted them, and those that greeted us. */
	uint64_t forks_begun, forks_greeted;
	/* Execs whose new program never greeted us. */
	uint64_t execs_missed;
	/* Those that ran the CLR agent, and those with .NET that said why they did not. */
	uint64_t profiled, unprofiled;
	/* Rows that could not be written; known at the end. */
	uint64_t unlisted;
	struct rt_allowance held;
	bool watches_jit;
	uint64_t running, running_with_hooks;
	/* One of the latter. */
	pid_t running_pid;
	/* Of the processes that have been written to their end. */
	struct rt_written_totals written;
};

RT_MUST_CHECK struct rt_error *rt_collector_open(const struct rt_collector_options *options,
						 struct rt_collector **out);

/* Readable when rt_collector_dispatch() has work to do. */
int rt_collector_fd(const struct rt_collector *collector);

/* Takes in greetings and deaths, without waiting. Call it promptly: writers watch its heartbeat. */
void rt_collector_dispatch(struct rt_collector *collector);

/* For the host. It takes `connection`, on which an agent's greeting is unread. */
void rt_collector_adopt(struct rt_collector *collector, int connection);
void rt_collector_end_round(struct rt_collector *collector);
/* Takes the connection of a client who may inquire: see desk.h. */
void rt_collector_adopt_client(struct rt_collector *collector, int connection);

/* While it is held, a program whose ring stays full stops waiting, and drops and counts. */
void rt_collector_hold_heartbeat(struct rt_collector *collector, bool is_held);

/* There is no limit at first. A process that would pass it is refused. */
void rt_collector_allow(struct rt_collector *collector, struct rt_allowance allowance);

/* Appends the PIDs of the processes that it has not yet closed. */
RT_MUST_CHECK struct rt_error *rt_collector_list_pids(const struct rt_collector *collector,
						      rt_numbers *out);

struct rt_collector_status rt_collector_status(const struct rt_collector *collector);

/* Ends the recording of processes that still run, and waits until all is written. */
void rt_collector_finish(struct rt_collector *collector);

/* Finishes first, if need be. */
void rt_collector_close(struct rt_collector *collector);
