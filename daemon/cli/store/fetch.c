#include "base/units.h"
#include "cli/messages.h"
#include "cli/store/stored.h"

struct settings {
	struct rt_stored_settings stored;
	const char *output;
	bool force;
};

static const struct rt_option options[] = {
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "DIR",
	 .help = "the new directory (default: the ID)"},
	{"force", 0, RT_OPTION_FLAG, offsetof(struct settings, force),
	 .help = "replace a trace that is there"},
	{0},
};

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	struct rt_download download = {.id = invocation->operands[0]};
	const char *path = settings->output ?: download.id;
	struct rt_error *err = rt_fetch(settings->stored.host, &download, path, settings->force);
	if (err && download.have_bytes)
		return rt_error_advise(err, "the same command goes on from the %s that came",
				       rt_format_size(download.have_bytes).text);
	RT_TRY(err);
	if (!settings->stored.json) {
		rt_print_note("fetched %s into %s%s", rt_format_size(download.have_bytes).text,
			      path, download.running ? "; the recording is still running" : "");
		return NULL;
	}
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "id", download.id);
	rt_json_string(&json, "path", path);
	rt_json_count(&json, "bytes", download.have_bytes);
	rt_json_count(&json, "copied_bytes", download.copied_bytes);
	rt_json_bool(&json, "running", download.running);
	rt_json_close(&json, '}');
	return NULL;
}

const struct rt_command rt_fetch_command = {
	.name = "fetch",
	.summary = "copy a stored trace to this machine",
	.operands = "ID",
	.description = "The copy appears whole or not at all, and one that was interrupted goes on "
		       "where it stopped.\nOf a recording that is running, it has all that was "
		       "written so far.\n",
	.examples = "ringtrace fetch 20270102-093000-123456 --host build1:7447 -o slow-build\n",
	.groups = RT_STORED_GROUPS({NULL, options, 0}, {0}),
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
