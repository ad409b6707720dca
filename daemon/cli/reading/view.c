#include <signal.h>
#include <string.h>

#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/json_fields.h"
#include "cli/reading/reading.h"
#include "cli/reading/view_data.h"
#include "cli/reading/warnings.h"
#include "view/page.h"

enum {
	/* Beyond this the data may be longer than a browser's longest string. */
	MAX_KEPT = 3000000
};

struct settings {
	struct rt_reading_settings reading;
	const char *output;
	uint64_t most_calls, most_paths;
	/* As it was typed, or NULL. */
	const char *trace_name;
};

/* The page says whatever the text commands would, so their words are caught on their way out. */
static struct rt_error *catch_warnings(struct rt_view_data *data)
{
	size_t size;
	FILE *caught = open_memstream(&data->notes, &size);
	if (!caught)
		return rt_error_no_memory();
	FILE *terminal = stderr;
	stderr = caught;
	rt_warn(data->selection);
	stderr = terminal;
	if (fclose(caught) != 0)
		return rt_error_no_memory();
	fputs(data->notes, stderr);
	return NULL;
}

static void warn_of_left_out(const struct rt_view_data *data)
{
	if (data->calls_left_out)
		rt_print_note("the timeline leaves out the %s calls that are shorter than %s; "
			      "--from and --until, or --calls, bring them in",
			      rt_format_count(data->calls_left_out).text,
			      rt_format_duration((double)data->longest.cutoff_ns).text);
	if (data->tree.left_out)
		rt_print_note("the flame graph folds the %s call paths that took less than %s; "
			      "--paths brings them in",
			      rt_format_count(data->tree.left_out).text,
			      rt_format_duration((double)data->tree.cutoff_ns).text);
}

/* It always ends in ".trace.html", so it replaces nothing but an earlier view. */
static struct rt_error *name_after_trace(const char *path, char **out)
{
	static const char suffix[] = ".trace";
	RT_CLEANUP(rt_free) char *resolved = realpath(path, NULL);
	const char *name = basename(resolved ? resolved : path);
	const char *dot = strrchr(name, '.');
	if (asprintf(out, "%s%s.html", name, dot && strcmp(dot, suffix) == 0 ? "" : suffix) >= 0)
		return NULL;
	*out = NULL;
	return rt_error_no_memory();
}

static struct rt_error *write_page(FILE *out, void *data)
{
	return rt_write_page(out, rt_view_data_write, data);
}

static void print_json(const struct rt_view_data *data, const char *output)
{
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "output", output);
	rt_json_event_counts(&json, data->selection);
	rt_json_count(&json, "calls_kept", data->longest.calls.count);
	rt_json_count(&json, "calls_left_out", data->calls_left_out);
	rt_json_count(&json, "call_cutoff_ns", data->longest.cutoff_ns);
	rt_json_count(&json, "paths_kept", data->tree.paths - data->tree.left_out);
	rt_json_count(&json, "paths_left_out", data->tree.left_out);
	rt_json_count(&json, "path_cutoff_ns", data->tree.cutoff_ns);
	rt_json_close(&json, '}');
}

static struct rt_error *answer(struct rt_selection *selection, const void *own)
{
	const struct settings *settings = own;
	RT_CLEANUP(rt_view_data_free)
	struct rt_view_data data = {.selection = selection,
				    .trace_name = settings->trace_name ?: selection->trace->path,
				    .source = settings->reading.host};
	RT_TRY(rt_view_data_gather(&data, settings->most_calls, settings->most_paths));
	RT_TRY(catch_warnings(&data));
	warn_of_left_out(&data);
	if (settings->output && strcmp(settings->output, "-") == 0)
		return write_page(stdout, &data);

	RT_CLEANUP(rt_free) char *own_name = NULL;
	if (!settings->output)
		RT_TRY(name_after_trace(selection->trace->path, &own_name));
	const char *output = settings->output ?: own_name;
	RT_TRY(rt_write_whole_file(output, write_page, &data));
	if (settings->reading.json)
		print_json(&data, output);
	else
		rt_print_note("wrote %s; open it in a browser", output);
	return NULL;
}

static struct rt_error *check(const struct settings *settings)
{
	if (settings->most_calls > MAX_KEPT || settings->most_paths > MAX_KEPT)
		return rt_error_new("--%s can be at most %s; to see more, choose a part of the "
				    "trace with a filter",
				    settings->most_calls > MAX_KEPT ? "calls" : "paths",
				    rt_format_count(MAX_KEPT).text);
	if (settings->reading.json && settings->output && strcmp(settings->output, "-") == 0)
		return rt_error_new("--json needs stdout to itself; send the page to a file");
	return NULL;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	struct settings *settings = invocation->settings;
	struct rt_error *err = check(settings);
	if (err) {
		invocation->status = RT_EXIT_USAGE;
		return err;
	}
	/* A limit on file size must fail the write, so that the part written is removed. */
	signal(SIGXFSZ, SIG_IGN);
	settings->trace_name = invocation->operands[0];
	return rt_read_trace(invocation, invocation->operands[0], answer);
}

static const struct rt_option options[] = {
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "FILE",
	 .help = "write here, or with - to stdout; by default, named after the trace"},
	{"calls", 0, RT_OPTION_COUNT, offsetof(struct settings, most_calls), "N",
	 "keep at most the N longest calls in the timeline", "500000"},
	{"paths", 0, RT_OPTION_COUNT, offsetof(struct settings, most_paths), "N",
	 "keep at most the N heaviest paths in the flame graph", "200000"},
	{0},
};

const struct rt_command rt_view_command = {
	.name = "view",
	.summary = "a flame graph, timeline and table in one HTML file",
	.operands = "[TRACE]",
	.description = "Writes a page that opens in a browser, with no network and no server.\n"
		       "Of a large trace it keeps the longest calls, and every total stays exact.\n"
		       "With no TRACE, it reads the newest in the current directory.\n",
	.examples = "ringtrace view -o app.html && xdg-open app.html\n"
		    "ringtrace view my-trace --from 1.5s --until 1.52s\n",
	.groups = RT_READING_GROUPS(options),
	.settings_size = sizeof(struct settings),
	.max_operands = 1,
	.run = run,
};
