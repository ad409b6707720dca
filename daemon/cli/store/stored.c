#include "cli/store/stored.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "proto/clock.h"

enum {
	PROGRESS_GAP_NS = 100000000
};

const struct rt_option rt_host_options[] = {
	{"host", 0, RT_OPTION_TEXT, 0, "HOST:PORT",
	 .help = "ask the ringtraced of another machine"},
	{0},
};

const struct rt_option rt_stored_json_options[] = {
	{"json", 0, RT_OPTION_FLAG, offsetof(struct rt_stored_settings, json),
	 .help = "print one JSON value"},
	{0},
};

void rt_json_stored_trace(struct rt_json *json, const Rt__StoredTrace *trace)
{
	rt_json_string(json, "id", trace->id);
	rt_json_string(json, "command", trace->command);
	rt_json_count(json, "bytes", trace->bytes);
	rt_json_string(json, "owner", trace->owner);
	rt_json_count(json, "started_unix_ns", trace->started_ns);
	rt_json_bool(json, "running", trace->running);
	rt_json_count(json, "expired_bytes", trace->expired_bytes);
	rt_json_count(json, "expired_events", trace->expired_events);
}

void rt_print_padded(const char *text, int width)
{
	rt_write_text(stdout, text);
	printf("%*s", MAX(width - (int)strlen(text), 1), "");
}

static void show_progress(const struct rt_download *download)
{
	uint64_t *shown_ns = download->context;
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	if (now - *shown_ns < PROGRESS_GAP_NS)
		return;
	*shown_ns = now;
	fprintf(stderr, "\rfetching %s: %s of %s (%.0f%%)\033[K", download->id,
		rt_format_size(download->have_bytes).text,
		rt_format_size(download->total_bytes).text,
		100.0 * (double)download->have_bytes / (double)download->total_bytes);
}

struct rt_error *rt_fetch(const char *host, struct rt_download *download, const char *path,
			  bool replace)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(host, &client));
	uint64_t shown_ns = 0;
	download->client = client;
	download->progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	download->context = &shown_ns;
	struct rt_error *err = rt_download(download, path, replace);
	download->context = download->client = NULL;
	if (shown_ns)
		fputs("\r\033[K", stderr);
	return err;
}
