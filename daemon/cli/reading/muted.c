#include "cli/reading/muted.h"

#include <string.h>

#include "base/units.h"
#include "cli/messages.h"
#include "cli/reading/cells.h"
#include "cli/reading/json_fields.h"

enum {
	MOST_NAMED = 3
};

uint64_t rt_muted_from_ns(const struct rt_trace *trace, const struct rt_trace_muted *muted)
{
	return rt_trace_time(trace, &trace->processes.items[muted->process], muted->ticks);
}

void rt_warn_of_muted(const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	const struct rt_trace_muted *first = NULL;
	size_t count = 0;
	RT_VECTOR_EACH (muted, &trace->muted) {
		if (rt_selection_has_muted(selection, muted) && !count++)
			first = muted;
	}
	if (count > MOST_NAMED) {
		rt_print_note_on(
			selection->title,
			"%s was muted from %s, and %s more were; 'ringtrace info' lists them",
			trace->functions.items[first->function].name,
			rt_format_duration((double)rt_muted_from_ns(trace, first)).text,
			rt_format_count(count - 1).text);
	} else {
		RT_VECTOR_EACH (muted, &trace->muted) {
			if (rt_selection_has_muted(selection, muted))
				rt_print_note_on(
					selection->title, "%s was muted from %s",
					trace->functions.items[muted->function].name,
					rt_format_duration((double)rt_muted_from_ns(trace, muted))
						.text);
		}
	}
	if (count)
		rt_print_note_on(
			selection->title,
			"a muted function's later calls count as its caller's time; to keep "
			"them, record with its name in --only, or with --budget off");
}

void rt_json_muted(struct rt_json *json, const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	if (!trace->muted.count)
		return;
	rt_json_open(json, "muted", '[');
	RT_VECTOR_EACH (muted, &trace->muted) {
		if (!rt_selection_has_muted(selection, muted))
			continue;
		rt_json_open(json, NULL, '{');
		rt_json_function(json, trace, muted->function);
		rt_json_count(json, "pid", trace->processes.items[muted->process].pid);
		rt_json_count(json, "from_ns", rt_muted_from_ns(trace, muted));
		rt_json_close(json, '}');
	}
	rt_json_close(json, ']');
}

void rt_json_calls(struct rt_json *json, uint64_t calls, bool is_muted)
{
	if (is_muted)
		rt_json_null(json, "calls");
	rt_json_count(json, is_muted ? "calls_seen" : "calls", calls);
}

void rt_print_calls(uint64_t calls, bool is_muted)
{
	struct rt_figure figure = rt_format_count(calls);
	char cell[sizeof(figure.text) + 1] = ">";
	stpcpy(cell + is_muted, figure.text);
	rt_print_cell(cell, RT_COUNT_WIDTH);
}
