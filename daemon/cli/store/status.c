#include "base/text.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/store/stored.h"
#include "serve/wire/framing.h"
#include "serve/wire/names.h"

enum {
	OWNER_WIDTH = 24
};

static void print_json(const Rt__StatusResponse *status)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "version", status->version);
	rt_json_count(&json, "uptime_ns", status->uptime_ns);
	rt_json_string(&json, "loop", status->loop);
	rt_json_count(&json, "quota_bytes", status->quota_bytes);
	rt_json_count(&json, "free_bytes", status->free_bytes);
	rt_json_count(&json, "floor_bytes", status->floor_bytes);
	rt_json_count(&json, "refused_processes", status->refused_processes);
	rt_json_open(&json, "use", '[');
	for (size_t i = 0; i < status->n_use; i++) {
		rt_json_open(&json, NULL, '{');
		rt_json_string(&json, "owner", status->use[i]->owner);
		rt_json_count(&json, "traces", status->use[i]->traces);
		rt_json_count(&json, "bytes", status->use[i]->bytes);
		rt_json_close(&json, '}');
	}
	rt_json_close(&json, ']');
	rt_json_open(&json, "recordings", '[');
	for (size_t i = 0; i < status->n_recordings; i++) {
		const Rt__RunningRecording *recording = status->recordings[i];
		rt_json_open(&json, NULL, '{');
		rt_json_stored_trace(&json, recording->trace);
		rt_json_count(&json, "processes", recording->processes);
		rt_json_count(&json, "events", recording->events);
		rt_json_count(&json, "lost_events", recording->lost_events);
		rt_json_count(&json, "events_per_second", recording->events_per_second);
		rt_json_close(&json, '}');
	}
	rt_json_close(&json, ']');
	rt_json_close(&json, '}');
}

static void print_recording(const Rt__RunningRecording *recording)
{
	rt_print_padded(recording->trace->id, RT_ID_BYTES);
	printf("%9s %15s %12s %11s %9s  ", rt_format_count(recording->processes).text,
	       rt_format_count(recording->events).text,
	       rt_format_count(recording->events_per_second).text,
	       rt_format_count(recording->lost_events).text,
	       rt_format_size(recording->trace->bytes).text);
	rt_write_text(stdout, recording->trace->owner);
	fputs(": ", stdout);
	rt_write_text(stdout, recording->trace->command);
	putchar('\n');
}

static void print_text(const Rt__StatusResponse *status)
{
	fputs("ringtraced ", stdout);
	rt_write_text(stdout, status->version);
	printf(", up for %s, on ", rt_format_duration((double)status->uptime_ns).text);
	rt_write_text(stdout, status->loop);
	printf("\nThe disk has %s free, and keeps %s free. Each user may fill %s.\n",
	       rt_format_size(status->free_bytes).text, rt_format_size(status->floor_bytes).text,
	       rt_format_size(status->quota_bytes).text);
	if (status->refused_processes)
		printf("Processes that were not traced, as at a limit: %s.\n",
		       rt_format_count(status->refused_processes).text);
	if (status->n_use)
		printf("\n%-*s%8s %9s\n", OWNER_WIDTH, "OWNER", "TRACES", "DISK");
	for (size_t i = 0; i < status->n_use; i++) {
		rt_print_padded(status->use[i]->owner, OWNER_WIDTH);
		printf("%8s %9s\n", rt_format_count(status->use[i]->traces).text,
		       rt_format_size(status->use[i]->bytes).text);
	}
	if (status->n_recordings)
		printf("\n%-*s%9s %15s %12s %11s %9s  COMMAND\n", RT_ID_BYTES, "RECORDING",
		       "PROCESSES", "EVENTS", "EVENTS/S", "LOST", "SIZE");
	else
		puts("\nNo recording is running.");
	for (size_t i = 0; i < status->n_recordings; i++)
		print_recording(status->recordings[i]);
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct rt_stored_settings *settings = invocation->settings;
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(settings->host, &client));
	Rt__StatusRequest request = RT__STATUS_REQUEST__INIT;
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	RT_TRY(rt_client_call(client, RT_REQUEST(STATUS, status, &request), &response));
	for (size_t i = 0; i < response->status->n_recordings; i++) {
		if (!response->status->recordings[i]->trace)
			return rt_error_new("the daemon lists a recording that has no trace");
	}
	if (response->status->n_use >= RT_MAX_STATUS_ROWS ||
	    response->status->n_recordings >= RT_MAX_STATUS_ROWS)
		rt_print_note("this shows at most %s users and as many recordings; 'ringtrace ls' "
			      "lists all",
			      rt_format_count(RT_MAX_STATUS_ROWS).text);
	if (settings->json)
		print_json(response->status);
	else
		print_text(response->status);
	return NULL;
}

const struct rt_command rt_status_command = {
	.name = "status",
	.summary = "show the recordings and the disk use of ringtraced",
	.description =
		"Shows your running recordings, with their rates and losses, and your use of "
		"the disk.\nThat includes the room that running recordings have been "
		"granted.\n",
	.examples = "ringtrace status\n",
	.groups = RT_STORED_GROUPS({0}),
	.settings_size = sizeof(struct rt_stored_settings),
	.run = run,
};
