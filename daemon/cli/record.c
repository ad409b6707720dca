#include <errno.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "collect/local_recording.h"
#include "proto/handshake.h"
#include "trace/new_directory.h"

/* As env and timeout do. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL = 128
};
enum {
	MOST_TRACES_IN_A_SECOND = 1000
};

struct settings {
	const char *output;
	bool force;
	struct rt_choice_options choice;
	uint64_t ring_bytes, segment_bytes;
	enum {
		WAIT_WHEN_FULL,
		DROP_WHEN_FULL
	} when_full;
	enum {
		CLOCK_AS_KERNEL,
		CLOCK_CYCLES,
		CLOCK_BY_CALL
	} clock;
};

static const struct rt_option options[] = {
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct settings, output), "DIR",
	 "the trace to make; by default, named after the command and the time", NULL},
	{"force", 0, RT_OPTION_FLAG, offsetof(struct settings, force), NULL,
	 "replace DIR if it is a trace", NULL},
	{0},
};

static const struct rt_option choosing[] = {
	{"only", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, only), "GLOB",
	 "record only these functions", NULL},
	{"skip", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, skip), "GLOB",
	 "do not record these functions", NULL},
	{"module", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, modules), "GLOB",
	 "record these assemblies too, beside the application's own", NULL},
	{0},
};

static const struct rt_option tuning[] = {
	{"ring-size", 0, RT_OPTION_SIZE, offsetof(struct settings, ring_bytes), "SIZE",
	 "how far each process may run ahead of the collector", "32M"},
	{"when-full", 0, RT_OPTION_CHOICE, offsetof(struct settings, when_full), "wait|drop",
	 "keep every call, or wait 10 ms and then drop and count", "wait"},
	{"clock", 0, RT_OPTION_CHOICE, offsetof(struct settings, clock), "auto|cycles|monotonic",
	 "auto reads the cycle counter where the kernel does", "auto"},
	{"segment-size", 0, RT_OPTION_SIZE, offsetof(struct settings, segment_bytes), "SIZE",
	 "start a process's next file after this much", "1G"},
	{0},
};

static struct rt_error *create_named_after(const char *program, char path[static PATH_MAX],
					   int *out)
{
	time_t now = time(NULL);
	struct tm local;
	char when[32];
	strftime(when, sizeof(when), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	const char *name = basename(program);
	name += strspn(name, ".-");
	snprintf(path, PATH_MAX, "%.100s-%s.trace", name, when);
	for (int copy = 2;; copy++) {
		struct rt_error *err = rt_trace_directory_create(path, false, out);
		if (!err || rt_error_code(err) != EEXIST || copy == MOST_TRACES_IN_A_SECOND)
			return err;
		rt_error_free(err);
		snprintf(path, PATH_MAX, "%.100s-%s-%d.trace", name, when, copy);
	}
}

static void tell(const char *text)
{
	rt_print_note("%s", text);
}

static void print_totals(const struct rt_written_totals *written, const char *path)
{
	if (written->lost_events)
		rt_print_note("recorded %s events (%s) in %s, and LOST %s: see `ringtrace info`",
			      rt_format_count(written->events).text,
			      rt_format_size(written->bytes).text, path,
			      rt_format_count(written->lost_events).text);
	else
		rt_print_note("recorded %s events (%s) in %s",
			      rt_format_count(written->events).text,
			      rt_format_size(written->bytes).text, path);
}

/* Our parent must see what the command's would have: a shell stops a loop only for a real SIGINT.
 */
static int end_like(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	int number = WTERMSIG(wait_status);
	prctl(PR_SET_DUMPABLE, 0L);
	signal(number, SIG_DFL);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return EXIT_SIGNAL + number;
}

static struct rt_error *run(struct rt_invocation *invocation)
{
	const struct settings *settings = invocation->settings;
	if (settings->ring_bytes < RT_MIN_RING_BYTES || settings->ring_bytes > RT_MAX_BACKLOG_BYTES)
		return rt_error_new("--ring-size must be from 1K to 1G");
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *chooser = NULL;
	RT_TRY(rt_chooser_new(&settings->choice, &chooser));
	struct rt_launch launch;
	RT_TRY(rt_launch_prepare(&launch));

	char made_name[PATH_MAX];
	const char *path = settings->output ?: made_name;
	RT_CLEANUP(rt_close_fd) int directory = -1;
	RT_TRY(settings->output
		       ? rt_trace_directory_create(path, settings->force, &directory)
		       : create_named_after(invocation->operands[0], made_name, &directory));

	struct rt_local_recording request = {
		.command = invocation->operands,
		.directory = directory,
		.segment_bytes = settings->segment_bytes ?: 1,
		.chooser = chooser,
		.agent.ring_bytes = settings->ring_bytes,
		.agent.waits = settings->when_full == WAIT_WHEN_FULL,
		.agent.cycle_counter = settings->clock == CLOCK_AS_KERNEL
					       ? rt_cycle_counter_is_trusted()
					       : settings->clock == CLOCK_CYCLES,
		.tell = tell,
	};
	struct rt_written_totals written;
	struct rt_error *err = rt_record_locally(&request, &launch, &written);
	if (err) {
		rt_error_free(rt_trace_directory_remove(path));
		if (launch.exec_error)
			invocation->status =
				launch.exec_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
		return launch.exec_error ? err
					 : rt_error_wrap(err, "cannot record into '%s'", path);
	}
	print_totals(&written, path);
	invocation->status = end_like(launch.wait_status);
	if (!invocation->status && rt_chooser_has_failed(chooser))
		invocation->status = EXIT_OWN_FAILURE;
	return NULL;
}

const struct rt_command rt_record_command = {
	.name = "record",
	.summary = "run a command, and record its calls",
	.operands = "-- COMMAND [ARGUMENT...]",
	.description =
		"Records every call of every hooked function, and of every method of a .NET\n"
		"application, in COMMAND and its children.\n"
		"Its input, output, signals and exit status are left as they are; 125 to 127\n"
		"mean that it could not be started.\n",
	.examples = "gcc -O2 -g $(ringtrace cflags) app.c -o app\n"
		    "ringtrace record -- ./app input.txt\n",
	.groups = (const struct rt_option_group[]){{"Options", options, 0},
						   {"Choosing (each may repeat)", choosing,
						    offsetof(struct settings, choice)},
						   {"Tuning", tuning, 0},
						   {0}},
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.stop_at_operand = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
