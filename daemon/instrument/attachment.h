/* Records running processes for a while. */
#pragma once

#include "collect/launch/recorded_run.h"
#include "instrument/target.h"

struct rt_attach_request {
	/* In one network namespace. */
	const rt_targets *targets;
	/* What the trace says was run. */
	char *const *command;
	struct rt_chooser *chooser;
	/* The socket, the ticket and the uid are the collector's to fill in. */
	struct rt_agent_settings agent;
	/* 0: until a signal comes, or the targets have gone. */
	uint64_t duration_ns;
	/* Gets each thing that the user should know. */
	void (*tell)(const char *text);
	/* Unless NULL, it is called in place of telling that the recording has begun. */
	void (*begun)(void);
	/* The executable of a target that has no hooks and no .NET. */
	bool patches_by_default;
};

/*
 * `directory` is the trace's, and empty; or -1, to store nothing. An error means that no process
 * was attached to.
 */
RT_MUST_CHECK struct rt_error *rt_attach_locally(struct rt_attach_request request, int directory,
						 uint64_t segment_bytes,
						 struct rt_written_totals *out);

/* Leaves the guardian with another process's collector, which `request.agent` already names. */
RT_MUST_CHECK struct rt_error *rt_attach_elsewhere(struct rt_attach_request request,
						   const struct rt_recorder *recorder);
