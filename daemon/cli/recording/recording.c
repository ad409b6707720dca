#include "cli/recording/recording.h"

#include <errno.h>
#include <time.h>

#include "base/units.h"
#include "cli/messages.h"
#include "collect/values/peeking.h"
#include "proto/handshake.h"
#include "trace/write/new_directory.h"

enum {
	MOST_TRACES_IN_A_SECOND = 1000
};

const struct rt_option rt_output_options[] = {
	{"output", 'o', RT_OPTION_TEXT, offsetof(struct rt_recording_settings, output), "DIR",
	 "the trace to make; by default, named after the command and the time", NULL},
	{"force", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, force), NULL,
	 "replace DIR if it is a trace", NULL},
	{"fast", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, choice.fast), NULL,
	 "record every call, but stop timing the functions that prove tiny", NULL},
	{"summary", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, choice.summary), NULL,
	 "keep counts, histograms and the call tree, and store no events", NULL},
	{"no-auto-patch", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, no_auto_patch),
	 NULL, "patch only what --module and --patch give", NULL},
	RT_FLIGHT_OPTIONS(offsetof(struct rt_recording_settings, choice.flight)),
	{"jit", 0, RT_OPTION_FLAG, offsetof(struct rt_recording_settings, choice.jit), NULL,
	 "record what .NET's JIT does, and calls only with --only or --module", NULL},
	{0},
};

const struct rt_option rt_choosing_options[] = {
	{"only", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, only), "GLOB",
	 "record only these functions", NULL},
	{"skip", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, skip), "GLOB",
	 "do not record these functions", NULL},
	{"module", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, modules), "GLOB",
	 "patch these modules, or add these assemblies; of hooked modules, only these", NULL},
	{"patch", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, patches), "GLOB",
	 "patch and record these native functions too, such as malloc", NULL},
	{"stack", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, stacks), "GLOB",
	 "store the stack at each entry to these, for `tree --callers`", NULL},
	{"args", 0, RT_OPTION_TEXTS, offsetof(struct rt_choice_options, args), "GLOB",
	 "store the arguments and results of these, for `replay` and `slow`", NULL},
	{0},
};

const struct rt_option rt_tuning_options[] = {
	{"ring-size", 0, RT_OPTION_SIZE, offsetof(struct rt_recording_settings, ring_bytes), "SIZE",
	 "how far each process may run ahead of the collector", "32M"},
	RT_FLIGHT_LIMIT_OPTIONS(offsetof(struct rt_recording_settings, choice.flight)),
	{"clock", 0, RT_OPTION_CHOICE, offsetof(struct rt_recording_settings, clock),
	 "auto|cycles|monotonic", "auto reads the cycle counter where the kernel does", "auto"},
	RT_NO_WAITS_OPTION(offsetof(struct rt_recording_settings, no_waits)),
	{"segment-size", 0, RT_OPTION_SIZE, offsetof(struct rt_recording_settings, segment_bytes),
	 "SIZE", "start a process's next file after this much", "1G"},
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

void rt_tell(const char *text)
{
	rt_print_note("%s", text);
}

void rt_print_totals(const struct rt_written_totals *written, const char *path)
{
	if (written->lost_compilations)
		rt_print_note("LOST %s compilations",
			      rt_format_count(written->lost_compilations).text);
	if (written->compilations)
		rt_print_note("recorded %s compilations (%s) in %s: see `ringtrace jit`",
			      rt_format_count(written->compilations).text,
			      rt_format_size(written->bytes).text, path);
	if (written->compilations && !written->events && !written->lost_events)
		return;
	if (written->expired_events && !written->events && !written->lost_events)
		rt_print_note("saved no window in %s, as nothing called for one; %s events expired",
			      path, rt_format_count(written->expired_events).text);
	else if (written->expired_events && !written->lost_events)
		rt_print_note("saved %s events (%s) in %s; %s others expired",
			      rt_format_count(written->events).text,
			      rt_format_size(written->bytes).text, path,
			      rt_format_count(written->expired_events).text);
	else if (written->lost_events)
		rt_print_note("recorded %s events (%s) in %s, and LOST %s: see `ringtrace info`",
			      rt_format_count(written->events).text,
			      rt_format_size(written->bytes).text, path,
			      rt_format_count(written->lost_events).text);
	else
		rt_print_note("recorded %s events (%s) in %s",
			      rt_format_count(written->events).text,
			      rt_format_size(written->bytes).text, path);
}

struct rt_error *rt_recording_prepare(const struct rt_recording_settings *settings,
				      struct rt_chooser **chooser, struct rt_agent_settings *agent)
{
	if (settings->ring_bytes < RT_MIN_RING_BYTES || settings->ring_bytes > RT_MAX_BACKLOG_BYTES)
		return rt_error_new("--ring-size must be from 1K to 1G");
	RT_TRY(rt_chooser_new(&settings->choice, chooser));
	*agent = (struct rt_agent_settings){
		.choice = rt_chooser_text(*chooser),
		.ring_bytes = settings->ring_bytes,
		.no_waits = settings->no_waits || settings->choice.summary,
		.vetted_filters = settings->choice.args.count || settings->choice.jit
					  ? rt_count_vetted_filters()
					  : 0,
		.cycle_counter = settings->clock == RT_CLOCK_AS_KERNEL
					 ? rt_cycle_counter_is_trusted()
					 : settings->clock == RT_CLOCK_CYCLES,
	};
	return NULL;
}

struct rt_error *rt_new_trace_create(const struct rt_recording_settings *settings,
				     const char *program, struct rt_new_trace *out)
{
	out->path = settings->output ?: out->made_name;
	if (settings->output)
		return rt_trace_directory_create(out->path, settings->force, &out->directory);
	return create_named_after(program, out->made_name, &out->directory);
}

void rt_new_trace_close(struct rt_new_trace *trace)
{
	rt_close_fd(&trace->directory);
}

struct rt_error *rt_recording_check_for_daemon(const struct rt_recording_settings *settings)
{
	if (settings->output || settings->force ||
	    settings->segment_bytes != RT_USUAL_SEGMENT_BYTES)
		return rt_error_new("--daemon records into ringtraced's store, and takes no -o, "
				    "--force or --segment-size; 'ringtrace fetch' makes a copy");
	return NULL;
}
