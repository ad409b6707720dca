#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "serve/wire/live.h"
#include "trace/write/new_directory.h"

enum {
	BUFFER_BYTES = 256 << 10
};

struct settings {
	const char *output;
	bool force, json;
};

static const struct rt_option options[] = {
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "DIR",
	 "save into a new trace, and not into the recording's own", NULL},
	{"force", 0, RT_OPTION_FLAG, offsetof(struct settings, force), NULL,
	 "replace DIR if it is a trace", NULL},
	{"json", 0, RT_OPTION_FLAG, offsetof(struct settings, json), NULL, "print one JSON value",
	 NULL},
	{0},
};

static struct rt_error *write_all(int fd, const char *bytes, size_t size)
{
	for (ssize_t written; size; bytes += written, size -= written) {
		written = write(fd, bytes, size);
		if (written < 0)
			return rt_error_advise(rt_error_system(errno, "cannot write the dump"),
					       "free some space, or choose another place with -o");
	}
	return NULL;
}

static struct rt_error *receive_file(const struct rt_live *live, const Rt__DumpAnswer *file,
				     int directory)
{
	RT_CLEANUP(rt_close_fd)
	int fd = file->process_id ? rt_trace_create_segment_file(directory, file->process_id, 0)
				  : rt_trace_create_recording_file(directory);
	if (fd < 0)
		return rt_error_system(-fd, "cannot make a file of the dump");
	RT_CLEANUP(rt_free) char *buffer = malloc(BUFFER_BYTES);
	if (!buffer)
		return rt_error_no_memory();
	for (uint64_t left = file->file_bytes, size; left; left -= size) {
		size = MIN(left, BUFFER_BYTES);
		struct rt_error *err = rt_line_read(live->fd, buffer, size);
		if (err)
			return rt_error_wrap(err, "the dump broke off");
		RT_TRY(write_all(fd, buffer, size));
	}
	return NULL;
}

/* The directory is made once there is something for it, so a refusal replaces no trace. */
static struct rt_error *receive_copy(const struct rt_live *live, const struct settings *settings,
				     Rt__Answer **answer)
{
	RT_CLEANUP(rt_close_fd) int directory = -1;
	RT_TRY(rt_trace_directory_create(settings->output, settings->force, &directory));
	signal(SIGXFSZ, SIG_IGN);
	struct rt_error *err = NULL;
	while (!err && (*answer)->more)
		err = receive_file(live, (*answer)->dump, directory) ?: rt_live_next(live, answer);
	if (err)
		rt_error_free(rt_trace_directory_remove(settings->output));
	return err;
}

static void print_outcome(const Rt__DumpAnswer *dump, const char *trace, bool as_json)
{
	struct rt_figure kept = rt_format_duration((double)dump->kept_ns);
	if (dump->is_shortened)
		rt_print_note("the window was shortened to %s to fit its memory; raise "
			      "--flight-memory, or record fewer functions",
			      kept.text);
	if (!as_json) {
		printf("saved the last %s (%s new events) in ", kept.text,
		       rt_format_count(dump->events).text);
		rt_write_text(stdout, trace);
		putchar('\n');
		return;
	}
	struct rt_json json = {.out = stdout};
	rt_json_open(&json, NULL, '{');
	rt_json_string(&json, "trace", trace);
	rt_json_count(&json, "processes", dump->processes);
	rt_json_count(&json, "events", dump->events);
	rt_json_count(&json, "duration_ns", dump->kept_ns);
	rt_json_bool(&json, "shortened", dump->is_shortened);
	rt_json_close(&json, '}');
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->force && !settings->output) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new("--force needs -o, as in 'ringtrace dump 4242 -o now --force'");
	}
	RT_CLEANUP(rt_live_close) struct rt_live live = {.fd = -1};
	struct rt_error *err = rt_live_open(invocation->operands[0], &live);
	if (err && rt_error_code(err) == EINVAL)
		invocation->status = RT_EXIT_USAGE;
	if (err)
		return err;

	Rt__DumpInquiry inquiry = RT__DUMP_INQUIRY__INIT;
	inquiry.is_copy = settings->output != NULL;
	RT_CLEANUP(rt_wire_free) Rt__Answer *answer = NULL;
	err = rt_live_ask(&live, RT_INQUIRY(DUMP, dump, &inquiry), &answer);
	if (err)
		return rt_error_wrap(err, "cannot dump %s", invocation->operands[0]);
	if (settings->output)
		RT_TRY(receive_copy(&live, settings, &answer));
	const Rt__DumpAnswer *dump = answer->dump;
	RT_CLEANUP(rt_free)
	char *path = dump->path.len ? strndup((char *)dump->path.data, dump->path.len) : NULL;
	print_outcome(dump, settings->output ?: path ?: live.id, settings->json);
	return NULL;
}

const struct rt_command rt_dump_command = {
	.name = "dump",
	.summary = "save what a flight recording has in memory",
	.operands = "(PID | ID)",
	.description =
		"Saves the last seconds of each running process of a recording that was begun\n"
		"with --flight or --when. The recording and its programs go on. PID is that of a\n"
		"traced process, or of `ringtrace record` or `attach`; ID is ringtraced's.\n",
	.examples = "ringtrace record --flight 5s -o server.trace -- ./server &\n"
		    "ringtrace dump $!\n"
		    "ringtrace dump $(pidof server) -o just-now\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0}, {0}},
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
