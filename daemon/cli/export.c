#include "export/export.h"

#include <signal.h>
#include <string.h>

#include "base/whole_file.h"
#include "cli/reading.h"

struct settings {
	struct rt_reading_settings reading;
	unsigned format;
	enum rt_weight weight;
	const char *output;
};

struct request {
	rt_export_format *format;
	struct rt_export job;
};

static struct rt_error *write_export(FILE *out, void *context)
{
	const struct request *request = context;
	return request->format(&request->job, out);
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	struct request request = {rt_export_formats[settings->format],
				  {selection, settings->weight, rt_warn}};
	if (!settings->output)
		return write_export(stdout, &request);

	/* A limit on file size must fail the write, so that the part written is removed. */
	signal(SIGXFSZ, SIG_IGN);
	RT_TRY(rt_write_whole_file(settings->output, write_export, &request));
	if (settings->reading.json) {
		struct rt_json json = {.out = stdout};
		rt_json_open(&json, NULL, '{');
		rt_json_string(&json, "output", settings->output);
		rt_json_event_counts(&json, selection);
		rt_json_close(&json, '}');
	}
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	if (settings->output && strcmp(settings->output, "-") == 0)
		settings->output = NULL;
	if (settings->reading.json && !settings->output) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new(
			"--json needs stdout to itself; send the export to a file with -o");
	}
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"to", 0, RT_OPTION_CHOICE, offsetof(struct settings, format), RT_EXPORT_FORMAT_NAMES,
	 "the format", "folded"},
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "FILE",
	 .help = "write here, and not to stdout"},
	{"weight", 0, RT_OPTION_CHOICE, offsetof(struct settings, weight), "time|calls",
	 "self time in ns, or calls", "time"},
	{0},
};

const struct rt_command rt_export_command = {
	.name = "export",
	.summary = "a trace in another tool's format",
	.operands = "[TRACE]",
	.description =
		"Converts a trace. 'folded' is the input of flame graph tools: a line for each\n"
		"stack, with its weight.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace export --to folded | flamegraph.pl > flame.svg\n"
		    "ringtrace export my-trace --to folded --weight calls -o calls.folded\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 1,
	.run = run,
};
