#include "cli/reading/view_waits.h"

#include "analyze/split.h"

enum {
	MOST_COLLECTIONS = 100000
};

/* Its place, and then each part that is worth a mention and its time; unless that is only the CPU.
 */
static void write_split(struct rt_json *json, size_t place, const struct rt_split *split)
{
	enum rt_part parts[RT_PART_STALL];
	size_t count = rt_split_rank(split, parts);
	if (!count || (count == 1 && parts[0] == RT_PART_ON_CPU))
		return;
	rt_json_open(json, NULL, '[');
	rt_json_count(json, NULL, place);
	for (size_t i = 0; i < count; i++) {
		rt_json_count(json, NULL, parts[i]);
		rt_json_count(json, NULL, split->ns[parts[i]]);
	}
	rt_json_close(json, ']');
}

static void write_calls(struct rt_json *json, const struct rt_view_data *data)
{
	rt_json_open(json, "calls", '[');
	RT_VECTOR_EACH (kept, &data->longest.calls) {
		const struct rt_call *call = &kept->call;
		if (call->untimed || call->duration_ns < RT_NOTABLE_WAIT_NS)
			continue;
		const struct rt_split split =
			rt_split_raw(data->selection->trace,
				     (struct rt_period){call->thread, call->start_ns,
							call->start_ns + call->duration_ns});
		write_split(json, (size_t)(kept - data->longest.calls.items), &split);
	}
	rt_json_close(json, ']');
}

static void write_collections(struct rt_json *json, const struct rt_selection *selection)
{
	const struct rt_trace *trace = selection->trace;
	uint64_t count = 0;
	rt_json_open(json, "collections", '[');
	for (size_t i = 0; trace->waits && i < trace->waits->collections.count; i++) {
		const struct rt_trace_collection *collection = &trace->waits->collections.items[i];
		if (!rt_selection_has_collection(selection, collection) ||
		    ++count > MOST_COLLECTIONS)
			continue;
		const struct rt_period pause = rt_period_of_collection(trace, collection);
		rt_json_open(json, NULL, '[');
		rt_json_count(json, NULL, trace->processes.items[collection->process].pid);
		rt_json_count(json, NULL, pause.start_ns);
		rt_json_count(json, NULL, pause.end_ns - pause.start_ns);
		rt_json_string(json, NULL, rt_describe_collection(collection).text);
		rt_json_close(json, ']');
	}
	rt_json_close(json, ']');
	rt_json_count(json, "collection_count", count);
}

void rt_view_write_waits(struct rt_json *json, const struct rt_view_data *data)
{
	rt_json_open(json, "waits", '{');
	rt_json_open(json, "parts", '[');
	for (int part = 0; part < RT_PART_STALL; part++)
		rt_json_string(json, NULL, rt_part_names[part].label);
	rt_json_close(json, ']');
	write_calls(json, data);
	rt_json_open(json, "functions", '[');
	for (size_t i = 0; i < data->profile.count; i++)
		write_split(json, i + 1, &data->profile.items[i].splits[RT_MEASURE_TOTAL]);
	rt_json_close(json, ']');
	write_collections(json, data->selection);
	rt_json_close(json, '}');
}
