#include "cli/reading/untimed.h"

#include <string.h>

#include "cli/messages.h"
#include "cli/reading/cells.h"

void rt_warn_of_untimed(const struct rt_selection *selection)
{
	bool is_fast = false;
	for (uint32_t i = 0; i < selection->trace->processes.count; i++)
		is_fast |= selection->trace->processes.items[i].is_fast &&
			   rt_selection_has_process(selection, i);
	if (is_fast)
		rt_print_note_on(selection->title,
				 "recorded with --fast: the time of an untimed call counts as its "
				 "nearest timed caller's");
}

void rt_json_sum(struct rt_json *json, const char *name, uint64_t ns, uint64_t untimed_calls)
{
	char key[32];
	char *end = stpcpy(key, name);
	stpcpy(end, "_ns");
	if (untimed_calls) {
		rt_json_null(json, key);
		stpcpy(end, "_seen_ns");
	}
	rt_json_count(json, key, ns);
}

void rt_json_untimed_calls(struct rt_json *json, uint64_t untimed_calls)
{
	if (untimed_calls)
		rt_json_count(json, "untimed_calls", untimed_calls);
}

struct rt_figure rt_format_sum(struct rt_estimate sum, uint64_t untimed_calls)
{
	if (!untimed_calls)
		return rt_format_estimate(sum);
	return sum.below_error || !sum.ns ? (struct rt_figure){"-"}
					  : rt_format_marked_time(">", sum.ns);
}

void rt_print_sum(struct rt_estimate sum, uint64_t untimed_calls)
{
	rt_print_cell(rt_format_sum(sum, untimed_calls).text, RT_TIME_WIDTH);
}
