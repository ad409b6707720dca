#include "cli/store/stored.h"

enum {
	RETRY_US = 10000
};

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct rt_stored_settings *settings = invocation->settings;
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(settings->host, &client));
	Rt__StopRequest request = RT__STOP_REQUEST__INIT;
	request.id = invocation->operands[0];
	for (;; usleep(RETRY_US)) {
		RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
		RT_TRY(rt_client_call(client, RT_REQUEST(STOP, stop, &request), &response));
		if (!response->stop->running)
			return NULL;
	}
}

const struct rt_command rt_stop_command = {
	.name = "stop",
	.summary = "end a recording that ringtraced is making",
	.operands = "ID",
	.description = "Returns when the trace is complete. Its programs go on, untraced.\n",
	.examples = "id=$(ringtrace attach --daemon 4242)\nringtrace stop $id\n",
	.groups = (const struct rt_option_group[]){{"Options", rt_host_options, 0}, {0}},
	.settings_size = sizeof(struct rt_stored_settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
