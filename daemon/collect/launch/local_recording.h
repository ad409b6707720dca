/* Records with a collector in this process, so that it needs no daemon and no root. */
#pragma once

#include "collect/launch/recorded_run.h"
#include "collect/roster/intake.h"

struct rt_local_session {
	/* The trace's directory, empty. */
	int directory;
	uint64_t segment_bytes;
	void (*tell)(const char *text);
	struct rt_door door;
	struct rt_session session;
	/* The directory's, or NULL. */
	char *path;
	/* Set it before the session is opened. */
	struct rt_patcher patcher;
};

#define RT_LOCAL_SESSION(directory, segment_bytes, tell) \
	{directory, segment_bytes, tell, .door.listener = -1, .session.recording_file.fd = -1}

/* The caller has opened the door. Points `agent` at it. Close the session even if this fails. */
RT_MUST_CHECK struct rt_error *rt_local_session_open(struct rt_local_session *local,
						     char *const *command,
						     struct rt_chooser *chooser,
						     struct rt_agent_settings *agent);
void rt_local_session_close(struct rt_local_session *local);

/* Of a session that is open. */
struct rt_recorder rt_local_recorder(const struct rt_local_session *local);

/* As rt_run_recorded(). `directory` is the trace's, and empty. */
RT_MUST_CHECK struct rt_error *rt_record_locally(struct rt_run_request request, int directory,
						 uint64_t segment_bytes, struct rt_patcher patcher,
						 struct rt_launch *launch, struct rt_outcome *out);
