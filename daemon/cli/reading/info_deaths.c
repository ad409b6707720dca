#include "cli/reading/info_deaths.h"

#include <string.h>
#include <sys/param.h>

#include "analyze/programs.h"
#include "analyze/words.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading/function_names.h"
#include "cli/reading/json_fields.h"

enum {
	MOST_DEATHS = 5,
	MOST_THREADS = 4,
	MOST_FRAME_LINES = 12,
};

static void print_rest(const char *indent, size_t count, const char *what)
{
	if (count)
		printf("%s... and %s more %s, which --json lists\n", indent,
		       rt_format_count(count).text, what);
}

static void print_frames(const struct rt_trace *trace, const struct rt_last_stand *stand)
{
	const uint32_t *at = stand->functions.items, *end = at + stand->functions.count;
	for (int line = 0; at < end && line < MOST_FRAME_LINES; line++) {
		const uint32_t *first = at;
		while (at < end && *at == *first)
			at++;
		fputs("    ", stdout);
		rt_write_short_function(stdout, trace, *first);
		if (at - first > 1)
			printf(" x %s", rt_format_count(at - first).text);
		putchar('\n');
	}
	print_rest("    ", end - at, "callers");
}

static void print_stand(const struct rt_trace *trace, const struct rt_last_stand *stand)
{
	printf("  Thread %u '", trace->threads.items[stand->thread].tid);
	rt_write_text(stdout, trace->threads.items[stand->thread].name);
	putchar('\'');
	if (stand->last_ns)
		printf(", last seen at %s s,", rt_format_fixed(stand->last_ns, 9).text);
	if (stand->exception) {
		fputs(" threw ", stdout);
		rt_write_text(stdout, stand->exception);
	}
	puts(stand->exception ? " from" : " was in");
	print_frames(trace, stand);
}

static void print_death(const struct rt_trace *trace, const struct rt_death *death)
{
	const struct rt_trace_process *process = &trace->processes.items[death->process];
	putchar('\n');
	rt_write_text(stdout, rt_process_name(process));
	printf(", pid %u, died at %s", process->pid,
	       rt_format_duration((double)rt_process_end_ns(trace, process)).text);
	if (death->signal)
		printf(" of signal %d (%s)", death->signal, strsignal(death->signal));
	putchar('\n');
	const struct rt_last_stand *stands = death->threads.items;
	size_t shown = MIN(death->threads.count, MOST_THREADS);
	for (size_t i = 0; i < shown; i++)
		print_stand(trace, &stands[i]);
	print_rest("  ", death->threads.count - shown, "threads");
	if (shown && stands->last_ns)
		printf("  For the last calls, give replay --tid %u --from %ss\n",
		       trace->threads.items[stands->thread].tid,
		       rt_format_fixed(stands->recent_ns, 9).text);
}

void rt_print_deaths(const struct rt_trace *trace, const rt_deaths *deaths)
{
	size_t shown = MIN(deaths->count, MOST_DEATHS);
	for (size_t i = 0; i < shown; i++)
		print_death(trace, &deaths->items[i]);
	print_rest("", deaths->count - shown, "processes died");
}

static void json_stand(struct rt_json *json, const struct rt_trace *trace,
		       const struct rt_last_stand *stand)
{
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "tid", trace->threads.items[stand->thread].tid);
	rt_json_count_if(json, "last_event_ns", stand->last_ns, stand->last_ns);
	rt_json_string(json, "exception", stand->exception);
	rt_json_open(json, "frames", '[');
	RT_VECTOR_EACH (function, &stand->functions) {
		rt_json_open(json, NULL, '{');
		rt_json_function(json, trace, *function);
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
	rt_json_close(json, '}');
}

void rt_json_deaths(struct rt_json *json, const struct rt_trace *trace, const rt_deaths *deaths)
{
	if (!deaths->count)
		return;
	rt_json_open(json, "deaths", '[');
	RT_VECTOR_EACH (death, deaths) {
		rt_json_open(json, NULL, '{');
		rt_json_count(json, "pid", trace->processes.items[death->process].pid);
		rt_json_count(json, "process", trace->processes.items[death->process].id);
		rt_json_count_if(json, "signal", death->signal, death->signal);
		rt_json_open(json, "threads", '[');
		RT_VECTOR_EACH (stand, &death->threads)
			json_stand(json, trace, stand);
		rt_json_close(json, ']');
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}
