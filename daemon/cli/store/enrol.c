#include "cli/store/stored.h"
#include "serve/wire/key_list.h"

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct rt_stored_settings *settings = invocation->settings;
	const char *host = invocation->operands[0];
	struct rt_key own_key;
	struct rt_key host_key;
	RT_TRY(rt_client_enrol(host, &own_key, &host_key));
	if (!settings->json) {
		printf("Send this to the administrator of %s, to run there with your user's "
		       "name:\n\n"
		       "  ringtraced --enrol USER %s %s\n",
		       host, rt_key_format(&own_key).text, rt_key_format(&host_key).text);
		return NULL;
	}
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "key", rt_key_format(&own_key).text);
	rt_json_string(&json, "host_key", rt_key_format(&host_key).text);
	rt_json_close(&json, '}');
	return NULL;
}

const struct rt_command rt_enrol_command = {
	.name = "enrol",
	.summary = "exchange keys with the ringtraced of another machine",
	.operands = "HOST:PORT",
	.description = "Makes your key and pins the host's, in ~/.config/ringtrace, and prints the "
		       "command\nfor the host's administrator. That command fails if the key that "
		       "you pinned is not\nthe host's own. Nothing that it prints is secret.\n",
	.examples = "ringtrace enrol build1:7447\n",
	.groups = (const struct rt_option_group[]){{"Options", rt_stored_json_options, 0}, {0}},
	.settings_size = sizeof(struct rt_stored_settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
