#include "cli/reading/reading.h"

#include <math.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "cli/messages.h"
#include "cli/reading/info_flight.h"
#include "cli/reading/muted.h"
#include "cli/reading/untimed.h"
#include "serve/wire/names.h"
#include "trace/format.h"
#include "trace/listing.h"

enum {
	/* A killed build may leave thousands of cut files. `info` lists them all. */
	MAX_WARNINGS = 3,
	MAX_REASONS = 20,
};

#define FILTER(field) offsetof(struct rt_reading_settings, filter.field)

const struct rt_option rt_filter_options[] = {
	{"only", 0, RT_OPTION_TEXTS, FILTER(only), "GLOB", .help = "keep only these functions"},
	{"skip", 0, RT_OPTION_TEXTS, FILTER(skip), "GLOB", .help = "leave out these functions"},
	{"pid", 0, RT_OPTION_COUNTS, FILTER(pids), "PID", .help = "read only this process"},
	{"tid", 0, RT_OPTION_COUNTS, FILTER(tids), "TID", .help = "read only this thread"},
	{"from", 0, RT_OPTION_DURATION, FILTER(from_ns), "TIME",
	 .help = "start this long into the trace, such as 1.5s"},
	{"until", 0, RT_OPTION_PERIOD, FILTER(until_ns), "TIME",
	 .help = "stop this long into the trace"},
	{"longer-than", 0, RT_OPTION_DURATION, FILTER(longer_than_ns), "TIME",
	 .help = "leave out calls that are no longer, such as 10us"},
	{"depth", 0, RT_OPTION_COUNT, FILTER(depth), "N", .help = "keep only N levels of calls"},
	{"no-inlined", 0, RT_OPTION_FLAG, FILTER(no_inlined),
	 .help = "fold inlined copies into their host"},
	{0},
};

const struct rt_option rt_json_options[] = {
	{"json", 0, RT_OPTION_FLAG, offsetof(struct rt_reading_settings, json),
	 .help = "print one JSON value"},
	{0},
};

struct rt_error *rt_reading_open(struct rt_invocation *invocation, const char *path,
				 struct rt_reading *reading)
{
	struct rt_reading_settings *settings = invocation->settings;
	const struct rt_filter *filter = &settings->filter;
	settings->screen = invocation->screen;
	if (filter->until_ns && filter->until_ns <= filter->from_ns) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new("--until must be later than --from");
	}
	const char *host = settings->host;
	if (host && !path) {
		invocation->status = RT_EXIT_USAGE;
		return rt_error_new(
			"--host needs the ID of a trace; 'ringtrace ls --host %s' lists them",
			host);
	}
	if (host || (path && rt_is_trace_id(path) && access(path, F_OK) < 0)) {
		RT_TRY(rt_borrow_trace(host, path, &reading->borrowed));
		path = reading->borrowed.path;
	}
	RT_CLEANUP(rt_free) char *newest = NULL;
	if (!path)
		RT_TRY(rt_find_newest_trace(&newest));
	return rt_trace_open(path ? path : newest, &reading->trace);
}

struct rt_error *rt_reading_select(const struct rt_invocation *invocation,
				   struct rt_reading *reading)
{
	const struct rt_reading_settings *settings = invocation->settings;
	RT_TRY(rt_select(reading->trace, &settings->filter, &reading->selection));
	reading->selection.progress = rt_progress_line_begin(&reading->progress, &settings->screen);
	/* Only this thread prints, and the locks would double the time of a long answer. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	return NULL;
}

void rt_reading_close(struct rt_reading *reading)
{
	rt_progress_line_end(&reading->progress);
	rt_selection_free(&reading->selection);
	rt_trace_close_at(&reading->trace);
	rt_return_trace(&reading->borrowed);
}

struct rt_error *rt_read_trace(struct rt_invocation *invocation, const char *path,
			       rt_answer *answer)
{
	RT_CLEANUP(rt_reading_close) struct rt_reading reading = {0};
	RT_TRY(rt_reading_open(invocation, path, &reading));
	RT_TRY(rt_reading_select(invocation, &reading));
	return answer(&reading.selection, invocation->settings);
}

struct rt_trace_and_pattern rt_trace_and_pattern(const struct rt_invocation *invocation)
{
	const char *path = invocation->operands[0];
	const char *pattern = path ? invocation->operands[1] : NULL;
	struct stat file;
	if (path && !pattern && !strchr(path, '/') && !rt_is_trace_id(path) &&
	    (stat(path, &file) != 0 || (S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR) &&
					!strstr(path, RT_SEGMENT_SUFFIX))))
		return (struct rt_trace_and_pattern){.pattern = path};
	return (struct rt_trace_and_pattern){path, pattern};
}

struct rt_error *rt_read_trace_for(struct rt_invocation *invocation,
				   struct rt_trace_and_pattern operands, rt_answer *answer)
{
	struct rt_error *err = rt_read_trace(invocation, operands.path, answer);
	if (err && operands.pattern && !operands.path)
		return rt_error_wrap(err, "'%s' is no trace, so it was taken for a function",
				     operands.pattern);
	return err;
}

static void warn_of_cut_files(const struct rt_trace *trace)
{
	size_t count = 0;
	RT_VECTOR_EACH (file, &trace->files) {
		if (file->state == RT_FILE_WHOLE || count++ >= MAX_WARNINGS)
			continue;
		rt_print_note(
			"%s %s; it was read up to its last whole block, at byte %s", file->path,
			file->state == RT_FILE_CUT ? "was cut short, or is still being written"
						   : "is damaged, and so was cut short",
			rt_format_count(file->usable_size).text);
	}
	if (count > MAX_WARNINGS)
		rt_print_note("%zu more files were cut; 'ringtrace info' lists them",
			      count - MAX_WARNINGS);
}

void rt_warn_of_losses(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	warn_of_cut_files(trace);
	struct rt_event_counts counts = rt_selection_count(selection);
	for (int cause = 0; cause < RT_LOSS_COUNT; cause++) {
		if (counts.lost_by_cause[cause])
			rt_print_note("%s events were lost because %s",
				      rt_format_count(counts.lost_by_cause[cause]).text,
				      rt_loss_names[cause].text);
	}
	if (trace->expired_events)
		rt_print_note("at least %s earlier events are in segments that are not here",
			      rt_format_count(trace->expired_events).text);
	rt_warn_of_windows(selection);
	if (trace->flight.keep_ns && !trace->blocks.count)
		return;

	if (trace->jit_parts.count && !trace->blocks.count)
		rt_print_note("the trace has no calls, as --jit records none without --only or "
			      "--module; 'ringtrace jit' reads it");
	else if (trace->blocks.count && !selection->pieces.count && !counts.lost)
		rt_print_note("there are no events in the chosen threads and time");
	else if (!trace->blocks.count &&
		 (trace->notices.count || counts.lost || rt_trace_is_cut(trace)))
		rt_print_note("the trace has no events");
	else if (!trace->blocks.count)
		rt_print_note("the trace has no events; build the program with the flags that "
			      "'ringtrace cflags' prints, and record it again");
}

static void warn_of_notices(const struct rt_trace *trace)
{
	const rt_texts *notices = &trace->notices;
	size_t limit = trace->blocks.count ? MAX_WARNINGS : MAX_REASONS;
	for (size_t i = 0; i < notices->count && i < limit; i++)
		rt_print_note("%s", notices->items[i]);
	if (notices->count > limit)
		rt_print_note("'ringtrace info' has %zu more notices", notices->count - limit);
}

void rt_warn_of_trace(const struct rt_trace *trace)
{
	warn_of_notices(trace);
	warn_of_cut_files(trace);
}

void rt_warn(const struct rt_selection *selection)
{
	warn_of_notices(selection->trace);
	rt_warn_of_muted(selection);
	rt_warn_of_untimed(selection);
	rt_warn_of_losses(selection);
}

void rt_print_spaces(int count)
{
	while (count-- > 0)
		putchar_unlocked(' ');
}

void rt_print_cell(const char *text, int width)
{
	rt_print_spaces(MAX(width - (int)strlen(text), 1));
	fputs(text, stdout);
}

struct rt_figure rt_format_marked_time(const char *mark, uint64_t ns)
{
	struct rt_figure cell;
	char *end = stpcpy(stpcpy(cell.text, mark), rt_format_duration((double)ns).text);
	/* "s" is padded, so that the digits line up with those of "ms". */
	if (end[-2] == ' ')
		stpcpy(end, " ");
	return cell;
}

struct rt_figure rt_format_estimate(struct rt_estimate estimate)
{
	return rt_format_marked_time(estimate.below_error ? "~" : "", estimate.ns);
}

struct rt_figure rt_format_time_cell(const char *mark, uint64_t ns)
{
	struct rt_figure figure = rt_format_duration((double)ns), cell;
	size_t length = strlen(figure.text);
	/* "s" is padded, so that the digits line up with those of "ms". */
	const char *pad = figure.text[length - 2] == ' ' ? " " : "";
	int spaces = MAX(RT_TIME_WIDTH - (int)(strlen(mark) + length + strlen(pad)), 1);
	stpcpy(stpcpy(stpcpy((char *)memset(cell.text, ' ', spaces) + spaces, mark), figure.text),
	       pad);
	return cell;
}

void rt_print_marked_time(const char *mark, uint64_t ns)
{
	fputs(rt_format_time_cell(mark, ns).text, stdout);
}

void rt_print_estimate(struct rt_estimate estimate)
{
	rt_print_cell(rt_format_estimate(estimate).text, RT_TIME_WIDTH);
}

void rt_print_change(double ns)
{
	putchar(' ');
	rt_print_marked_time(ns < 0 ? "-" : "+", (uint64_t)rint(fabs(ns)));
}

void rt_print_estimate_legend(void)
{
	puts("\n~ is smaller than the error of taking out the tracer's own cost.");
}

void rt_json_event_counts(struct rt_json *json, const struct rt_selection *selection)
{
	struct rt_event_counts counts = rt_selection_count(selection);
	rt_json_count(json, "events", counts.stored);
	rt_json_count(json, "lost_events", counts.lost);
	rt_json_bool(json, "cut", rt_trace_is_cut(selection->trace));
	rt_json_muted(json, selection);
}

void rt_json_place(struct rt_json *json, const struct rt_trace *trace, uint32_t process,
		   uint32_t thread)
{
	const struct rt_trace_process *owner = process == RT_NONE
						       ? &(struct rt_trace_process){0}
						       : &trace->processes.items[process];
	const struct rt_trace_thread *own =
		thread == RT_NONE ? &(struct rt_trace_thread){0} : &trace->threads.items[thread];
	rt_json_count(json, "pid", owner->pid);
	rt_json_count(json, "tid", own->tid);
	rt_json_count(json, "process", owner->id);
	rt_json_count(json, "thread", own->id);
}

void rt_json_function(struct rt_json *json, const struct rt_trace *trace, uint32_t function)
{
	const struct rt_trace_function *named = &trace->functions.items[function];
	const struct rt_trace_module *module = &trace->modules.items[named->module];
	rt_json_string(json, "name", named->name);
	rt_json_string(json, "module", module->name);
	rt_json_string(json, "runtime", rt_runtime_name(module->runtime));
	rt_json_string(json, "signature", named->signature);
	rt_json_string(json, "file", named->file);
	rt_json_count(json, "line", named->line);
}
