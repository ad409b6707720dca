#include "cli/messages.h"
#include "cli/store/stored.h"

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct rt_stored_settings *settings = invocation->settings;
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(settings->host, &client));
	RT_CLEANUP(rt_vector_free) rt_texts removed = {0};
	for (char **id = invocation->operands; *id; id++) {
		Rt__RemoveRequest request = RT__REMOVE_REQUEST__INIT;
		request.id = *id;
		RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
		struct rt_error *err =
			rt_client_call(client, RT_REQUEST(REMOVE, remove, &request), &response);
		if (err) {
			rt_print_error(err);
			invocation->status = RT_EXIT_FAILURE;
		} else {
			RT_TRY(RT_VECTOR_PUSH(&removed, *id));
		}
	}
	if (!settings->json)
		return NULL;
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_open(&json, "removed", '[');
	RT_VECTOR_EACH (id, &removed)
		rt_json_string(&json, NULL, *id);
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
	return NULL;
}

const struct rt_command rt_rm_command = {
	.name = "rm",
	.summary = "delete stored traces",
	.operands = "ID...",
	.description =
		"A recording that is running is stopped first. Its programs go on, untraced.\n",
	.examples = "ringtrace rm 20270102-093000-123456\n",
	.groups = RT_STORED_GROUPS({0}),
	.settings_size = sizeof(struct rt_stored_settings),
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
