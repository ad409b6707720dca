/* Records a command with a collector in this process, so that it needs no daemon and no root. */
#pragma once

#include "collect/collector.h"
#include "collect/launch.h"

struct rt_local_recording {
	char *const *command;
	/* The trace's directory, empty. */
	int directory;
	uint64_t segment_bytes;
	struct rt_chooser *chooser;
	/* The socket, the ticket, the uid and the choice are filled in. */
	struct rt_agent_settings agent;
	/* Gets each thing that the user should know. */
	void (*tell)(const char *text);
};

/*
 * Runs the command to its end, and its descendants that have hooks to theirs. `launch` must have
 * been prepared. An error means that the command did not start.
 */
RT_MUST_CHECK struct rt_error *rt_record_locally(struct rt_local_recording *request,
						 struct rt_launch *launch,
						 struct rt_written_totals *out);
