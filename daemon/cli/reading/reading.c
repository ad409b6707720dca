#include "cli/reading/reading.h"

#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>

#include "serve/wire/names.h"
#include "trace/format.h"
#include "trace/read/listing.h"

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
