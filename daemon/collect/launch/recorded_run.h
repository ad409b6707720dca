/* Runs a command under a collector, in this process or another, and waits for its descendants. */
#pragma once

#include "collect/launch/launch.h"
#include "collect/session.h"

/* What the user asked to have recorded. */
struct rt_run_request {
	char *const *command;
	struct rt_chooser *chooser;
	/* The socket, the ticket and the uid are the collector's to fill in. */
	struct rt_agent_settings agent;
	/* Gets each thing that the user should know. */
	void (*tell)(const char *text);
};

struct rt_recorder {
	/* Readable when `dispatch` has work to do. It may be set to -1. */
	int fd;
	void (*dispatch)(void *context);
	/* As of now, with every greeting taken in. False if the collector is lost. */
	bool (*status)(void *context, struct rt_collector_status *out);
	void *context;
};

/*
 * Runs the command to its end, and its descendants that have hooks to theirs. `launch` must have
 * been prepared. An error means that the command did not start. `*is_whole`: all have ended.
 */
RT_MUST_CHECK struct rt_error *rt_run_recorded(const struct rt_run_request *request,
					       const struct rt_recorder *recorder,
					       struct rt_launch *launch, bool *is_whole);

/* Waits for a signal or the recorder, or for `timeout_ms` unless that is -1, and acts on them. */
void rt_recorder_wait(const struct rt_recorder *recorder, struct rt_launch *launch, int timeout_ms);

/* Returns once the collector has acted on all that was sent to it. */
void rt_recorder_take_greetings(const struct rt_recorder *recorder);
