#include "export/export.h"

#include <signal.h>
#include <string.h>

#include "base/whole_file.h"
#include "cli/messages.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/reading.h"
#include "cli/reading/warnings.h"
#include "export/background.h"

struct settings {
	struct rt_reading_settings reading;
	unsigned format;
	enum rt_weight weight;
	enum rt_rows rows;
	const char *output;
};

struct request {
	rt_export_writer *write;
	struct rt_export job;
};

static struct rt_error *write_export(FILE *out, void *context)
{
	const struct request *request = context;
	FILE *stream;
	RT_TRY(rt_background_open(out, &stream));
	struct rt_error *err = request->write(&request->job, stream);
	fclose(stream);
	return err;
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	struct request request = {
		rt_export_formats[settings->format].write,
		{selection, settings->weight, settings->rows, rt_warn, rt_print_note}};
	/* A limit on file size must fail the write, and not kill the writer. */
	signal(SIGXFSZ, SIG_IGN);
	if (!settings->output)
		return write_export(stdout, &request);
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

static struct rt_error *check_settings(const struct settings *settings)
{
	const struct rt_export_format *format = &rt_export_formats[settings->format];
	if (settings->reading.json && !settings->output)
		return rt_error_new(
			"--json needs stdout to itself; send the export to a file with -o");
	if (settings->rows == RT_ROWS_CALLS && !format->has_rows)
		return rt_error_new("--rows is for --to csv");
	if (settings->weight == RT_WEIGHT_CALLS &&
	    (!format->has_weight || settings->rows == RT_ROWS_CALLS))
		return rt_error_new("--weight calls is for sums, and this export lists each call; "
				    "use it with --to speedscope, pprof or folded");
	if (format->is_binary && !settings->output && isatty(STDOUT_FILENO))
		return rt_error_new("this format is binary, and stdout is a terminal; "
				    "send the export to a file with -o");
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	if (settings->output && strcmp(settings->output, "-") == 0)
		settings->output = NULL;
	struct rt_error *err = check_settings(settings);
	if (err) {
		invocation->status = RT_EXIT_USAGE;
		return err;
	}
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"to", 0, RT_OPTION_CHOICE, offsetof(struct settings, format), RT_EXPORT_FORMAT_NAMES,
	 "the format", "folded"},
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "FILE",
	 .help = "write here, and not to stdout"},
	{"weight", 0, RT_OPTION_CHOICE, offsetof(struct settings, weight), "time|calls",
	 "what a profile measures", "time"},
	{"rows", 0, RT_OPTION_CHOICE, offsetof(struct settings, rows), "functions|calls",
	 "what csv has a row for", "functions"},
	{0},
};

const struct rt_command rt_export_command = {
	.name = "export",
	.summary = "a trace in another tool's format",
	.operands = "[TRACE]",
	.description =
		"Converts a trace. 'perfetto' and 'chrome' are timelines of every call, in raw\n"
		"time. 'speedscope', 'pprof', 'folded' (for flame graph tools) and 'csv' have the\n"
		"corrected times of 'report'. If the result will be too large for its viewer, a\n"
		"note first gives a filter that makes it fit.\n"
		"With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace export --to perfetto --longer-than 1us -o app.pftrace\n"
		    "ringtrace export --to folded | flamegraph.pl > flame.svg\n"
		    "ringtrace export my-trace --to pprof --weight calls -o calls.pb.gz\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 1,
	.run = run,
};
