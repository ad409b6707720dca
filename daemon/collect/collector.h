/* Records every process that greets it into one trace. One thread drives it; it starts others. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collect/chooser.h"
#include "trace/segment_writer.h"

struct rt_collector;

struct rt_collector_options {
	/* As in RT_SOCKET_VARIABLE. */
	const char *socket_name;
	/* Greetings with any other are ignored. */
	uint64_t ticket;
	struct rt_segment_sink sink;
	/* It must outlive the collector. */
	struct rt_chooser *chooser;
	/* Gets each thing that the user should know, one at a time, on any thread. */
	void (*notice)(void *context, const char *text);
	void *context;
};

struct rt_collector_status {
	/* All so far, and those of them with hooks that have ended. */
	uint64_t processes, ended_with_hooks;
	/* Those that could not be traced, each with a notice that says why. */
	uint64_t refused;
	/* Those that ran the CLR agent. */
	uint64_t profiled;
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

struct rt_collector_status rt_collector_status(const struct rt_collector *collector);

/* Ends the recording of processes that still run, and waits until all is written. */
void rt_collector_finish(struct rt_collector *collector);

/* Finishes first, if need be. */
void rt_collector_close(struct rt_collector *collector);
