#include "cli/reading/view_values.h"

#include "analyze/cutoff.h"
#include "analyze/value_words.h"

enum {
	/* A call's values take ten times the room that the rest of it does. */
	MOST_CALLS_WITH_VALUES = 50000
};

/* 0 for a call without values. */
static uint64_t claim_at(const void *calls, size_t index)
{
	const struct rt_call *call = &((const struct rt_kept_call *)calls)[index].call;
	return call->events.entry || call->events.exit ? call->duration_ns + 1 : 0;
}

static struct rt_error *write_call(struct rt_json *json, const struct rt_trace *trace,
				   const struct rt_call *call, size_t index)
{
	const struct rt_call_values *values;
	RT_TRY(rt_trace_values(trace, call->thread, rt_callee_function(call->callee), call->events,
			       &values));
	rt_json_open(json, NULL, '[');
	rt_json_count(json, NULL, index);
	for (size_t i = 0; i < values->parts[RT_ARGUMENTS].count; i++) {
		rt_json_string(json, NULL, rt_value_name(values, i).text);
		rt_json_string(json, NULL,
			       rt_value_text(&values->parts[RT_ARGUMENTS].items[i]).text);
	}
	RT_VECTOR_EACH (result, &values->parts[RT_RESULT]) {
		rt_json_string(json, NULL, "");
		rt_json_string(json, NULL, rt_value_text(result).text);
	}
	rt_json_close(json, ']');
	return NULL;
}

struct rt_error *rt_view_values_write(struct rt_json *json, const struct rt_view_data *data)
{
	const struct rt_trace *trace = data->selection->trace;
	const struct rt_kept_call *calls = data->longest.calls.items;
	const size_t count = trace->signatures.count ? data->longest.calls.count : 0;
	const uint64_t cutoff = rt_cutoff(calls, count, claim_at, MOST_CALLS_WITH_VALUES) ?: 1;
	rt_json_open(json, "values", '[');
	for (size_t i = 0; i < count; i++) {
		if (claim_at(calls, i) >= cutoff)
			RT_TRY(write_call(json, trace, &calls[i].call, i));
	}
	rt_json_close(json, ']');
	rt_json_open(json, "valued", '[');
	for (size_t i = 0; i < trace->functions.count; i++) {
		if (trace->functions.items[i].typed && data->numbers[i])
			rt_json_count(json, NULL, data->numbers[i]);
	}
	rt_json_close(json, ']');
	return NULL;
}
