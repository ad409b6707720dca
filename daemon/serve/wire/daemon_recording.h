/* Records a command with a collector that ringtraced starts. The command keeps our own rights. */
#pragma once

#include "collect/launch/recorded_run.h"

struct rt_daemon_outcome {
	char id[64];
	/* False if the collector was lost, or the user would not wait for it. */
	bool is_known;
	struct rt_outcome outcome;
};

/* As rt_run_recorded(). `choice` is what the request's chooser was made from. */
RT_MUST_CHECK struct rt_error *rt_record_by_daemon(struct rt_run_request request,
						   const struct rt_choice_options *choice,
						   struct rt_launch *launch,
						   struct rt_daemon_outcome *out);

/* Brings running processes to the collector, which goes on while a copy of `recorder->fd` is open.
 */
struct rt_attacher {
	struct rt_error *(*attach)(void *context, const struct rt_agent_settings *agent,
				   const struct rt_recorder *recorder);
	void *context;
};

/* Returns when the attacher has. The outcome has only its id. */
RT_MUST_CHECK struct rt_error *rt_attach_by_daemon(struct rt_run_request request,
						   const struct rt_choice_options *choice,
						   const struct rt_attacher *attacher,
						   struct rt_daemon_outcome *out);
