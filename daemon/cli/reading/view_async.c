#include "cli/reading/view_async.h"

#include <sys/param.h>

#include "analyze/logical_calls.h"
#include "base/order.h"

enum {
	MOST_CALLS = 2000
};

static int longest_first(const void *left, const void *right, void *context)
{
	(void)context;
	const struct rt_logical_call *a = left, *b = right;
	return RT_COMPARE(b->end_ticks - b->start_ticks, a->end_ticks - a->start_ticks)
		       ?: RT_COMPARE(a->slices, b->slices);
}

static void write_call(struct rt_json *json, const struct rt_trace *trace,
		       const struct rt_logical_call *call)
{
	uint64_t running_ns = 0, longest_ticks = 0;
	uint32_t await = 0;
	for (size_t i = 0; i < call->slice_count; i++) {
		const struct rt_period slice = rt_logical_slice_period(trace, call, i);
		const uint64_t ticks = rt_logical_wait_end(call, i) - rt_logical_slice_end(call, i);
		running_ns += slice.end_ns - slice.start_ns;
		await = ticks > longest_ticks ? call->slices[i].await : await;
		longest_ticks = MAX(longest_ticks, ticks);
	}
	const struct rt_period period = rt_logical_call_period(trace, call);
	rt_json_open(json, NULL, '{');
	rt_json_string(json, "name", trace->functions.items[call->slices->function].name);
	rt_json_count(json, "id", call->slices->call);
	rt_json_count(json, "parent", call->slices->parent);
	rt_json_count(json, "start", period.start_ns);
	rt_json_count(json, "end", period.end_ns);
	rt_json_bool(json, "is_whole",
		     call->origin == RT_FRAME_CALLED && call->end != RT_END_UNFINISHED);
	rt_json_count(json, "running", running_ns);
	rt_json_count(json, "slices", call->slice_count);
	rt_json_string(json, "await", await ? trace->functions.items[await].name : "");
	rt_json_close(json, '}');
}

struct rt_error *rt_view_write_async(struct rt_json *json, struct rt_selection *selection)
{
	RT_CLEANUP(rt_logical_calls_free) struct rt_logical_calls logical = {0};
	if (!selection->trace->is_summary)
		RT_TRY(rt_logical_calls_build(selection, &logical));
	RT_VECTOR_SORT(&logical.calls, longest_first, NULL);
	uint64_t count = 0;
	rt_json_open(json, "async", '{');
	rt_json_open(json, "longest", '[');
	RT_VECTOR_EACH (call, &logical.calls) {
		if (rt_logical_call_is_shown(selection, call) && count++ < MOST_CALLS)
			write_call(json, selection->trace, call);
	}
	rt_json_close(json, ']');
	rt_json_count(json, "count", count);
	rt_json_close(json, '}');
	return NULL;
}
