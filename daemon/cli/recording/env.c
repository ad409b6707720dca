#include <errno.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/json_writer.h"
#include "cli/command.h"
#include "cli/recording/recording.h"
#include "proto/handshake.h"
#include "proto/stubs.h"
#include "serve/wire/client.h"
#include "serve/wire/flight_text.h"

struct settings {
	uint64_t ring_bytes;
	bool json, no_waits;
	struct rt_choice_options choice;
	/* Apart from the choice, as no agent needs the triggers. */
	struct rt_flight_options flight;
};

static const struct rt_option options[] = {
	{"ring-size", 0, RT_OPTION_SIZE, offsetof(struct settings, ring_bytes), "SIZE",
	 "how far each process may run ahead of the collector", "32M"},
	{"module", 0, RT_OPTION_TEXTS, offsetof(struct settings, choice.modules), "GLOB",
	 "patch these modules, or add these assemblies", NULL},
	{"patch", 0, RT_OPTION_TEXTS, offsetof(struct settings, choice.patches), "GLOB",
	 "patch and record these native functions", NULL},
	RT_FLIGHT_OPTIONS(offsetof(struct settings, flight)),
	RT_FLIGHT_LIMIT_OPTIONS(offsetof(struct settings, flight)),
	RT_NO_WAITS_OPTION(offsetof(struct settings, no_waits)),
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print one JSON object",
	 NULL},
	{0},
};

/* Within double quotes, systemd and the shell agree on what a backslash does. */
static void print_assignment(const char *name, const char *value)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
				    "/._-+=,:@{}";
	if (!value[strspn(value, plain)]) {
		printf("%s=%s\n", name, value);
		return;
	}
	printf("%s=\"", name);
	for (; *value; value++)
		printf("%s%c", strchr("\"\\$`", *value) ? "\\" : "", *value);
	puts("\"");
}

static void print_environment(struct rt_environment *environment, bool as_json)
{
	struct rt_json json = {.out = stdout};
	if (as_json)
		rt_json_open(&json, NULL, '{');
	RT_VECTOR_EACH (variable, &environment->variables) {
		char *value = *variable;
		const char *name = strsep(&value, "=");
		if (as_json)
			rt_json_string(&json, name, value);
		else
			print_assignment(name, value);
	}
	if (as_json)
		rt_json_close(&json, '}');
}

/* A service does not start in our directory. */
static struct rt_error *find_socket(char **out)
{
	const char *name = rt_client_socket_name();
	bool is_relative = name[0] != '/' && name[0] != '@';
	RT_CLEANUP(rt_free) char *here = is_relative ? get_current_dir_name() : NULL;
	if (is_relative && !here)
		return rt_error_system(errno, "cannot find the current directory");
	char *full;
	if (asprintf(&full, "%s%s%s", here ?: "", here ? "/" : "", name) < 0)
		return rt_error_no_memory();
	*out = full;
	if (!rt_socket_address(full, &(struct sockaddr_un){0}))
		return rt_error_new("the socket's path '%s' is too long; choose a shorter one",
				    full);
	return NULL;
}

static struct rt_error *add_flight(const struct rt_flight_options *flight,
				   struct rt_environment *environment)
{
	RT_CLEANUP(rt_flight_plan_free) struct rt_flight_plan plan = {0};
	RT_TRY(rt_flight_plan_make(flight, &plan));
	if (!plan.keep_ns)
		return NULL;
	char text[RT_MOST_FLIGHT_BYTES];
	RT_TRY(rt_flight_text_write(flight, text));
	RT_CLEANUP(rt_free) char *variable = NULL;
	if (asprintf(&variable, RT_FLIGHT_VARIABLE "=%s", text) < 0)
		return rt_error_no_memory();
	RT_TRY(RT_VECTOR_PUSH(&environment->variables, variable));
	variable = NULL;
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	RT_CLEANUP(rt_free) char *socket_name = NULL;
	RT_TRY(find_socket(&socket_name));
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = NULL;
	struct rt_agent_settings agent;
	RT_TRY(rt_recording_prepare(
		&(struct rt_recording_settings){.ring_bytes = settings->ring_bytes,
						.no_waits = settings->no_waits,
						.choice = settings->choice},
		&chooser, &agent));
	agent.socket_name = socket_name;
	/* Without its last newline, one pattern needs no quotes. */
	char choice[RT_MOST_SERVICE_CHOICE_BYTES];
	int length = (int)strlen(agent.choice);
	if (snprintf(choice, sizeof(choice), "%.*s", length - (length > 0), agent.choice) >=
	    (int)sizeof(choice))
		return rt_error_new("the patterns pass the limit of %zu bytes; join some with '*'",
				    sizeof(choice));
	agent.choice = choice;
	struct stat socket_file;
	agent.collector_uid = stat(socket_name, &socket_file) ? geteuid() : socket_file.st_uid;
	/* What is set here is not the service's. */
	clearenv();
	RT_CLEANUP(rt_environment_free) struct rt_environment environment = {0};
	RT_TRY(rt_environment_make(&agent, &environment));
	RT_TRY(add_flight(&settings->flight, &environment));
	print_environment(&environment, settings->json);
	return NULL;
}

const struct rt_command rt_env_command = {
	.name = "env",
	.summary = "what a service needs to be traced from its start",
	.operands = "",
	.description =
		"Prints the variables with which ringtraced traces a native or .NET service, as\n"
		"lines for an EnvironmentFile or a shell. Such a service waits 10 ms at most for "
		"a\n"
		"full ring, and runs untraced if it starts while ringtraced is down.\n",
	.examples = "ringtrace env > /etc/shop/ringtrace.env    # the unit's EnvironmentFile=\n"
		    "env $(ringtrace env --flight 5s --when 'handle>50ms') ./server\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.run = run,
};
