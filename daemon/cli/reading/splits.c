#include "cli/reading/splits.h"

#include <stdarg.h>
#include <string.h>

#include "base/units.h"

static void json_parts(struct rt_json *json, const char *prefix, const char *name,
		       const struct rt_split *split, int first, int end)
{
	char key[32];
	stpcpy(stpcpy(key, prefix), name);
	if (!split) {
		rt_json_null(json, key);
		return;
	}
	rt_json_open(json, key, '{');
	for (int part = first; part < end; part++)
		rt_json_count(json, rt_part_names[part].key, split->ns[part]);
	rt_json_close(json, '}');
}

void rt_json_split(struct rt_json *json, const char *prefix, const struct rt_split *split)
{
	json_parts(json, prefix, "split", split->has_states ? split : NULL, 0, RT_PART_LOCK);
	json_parts(json, prefix, "pauses", split->has_pauses ? split : NULL, RT_PART_LOCK,
		   RT_PART_STALL);
}

void rt_json_collection(struct rt_json *json, const struct rt_trace *trace,
			const struct rt_trace_collection *collection)
{
	const struct rt_collection_words words = rt_describe_collection(collection);
	const struct rt_period period = rt_period_of_collection(trace, collection);
	rt_json_open(json, NULL, '{');
	rt_json_count(json, "pid", trace->processes.items[collection->process].pid);
	rt_json_count(json, "generation", words.generation);
	rt_json_string(json, "reason", words.reason);
	rt_json_bool(json, "background", words.is_background);
	rt_json_count(json, "start_ns", period.start_ns);
	rt_json_count(json, "pause_ns", period.end_ns - period.start_ns);
	rt_json_close(json, '}');
}

void rt_json_period(struct rt_json *json, const struct rt_trace *trace, struct rt_period period,
		    const struct rt_split *split)
{
	rt_json_split(json, "", split);
	if (!split->ns[RT_PART_GC])
		return;
	rt_json_open(json, "collections", '[');
	for (const struct rt_trace_collection *next = NULL;
	     (next = rt_next_stopper(trace, period, next));)
		rt_json_collection(json, trace, next);
	rt_json_close(json, ']');
}

RT_PRINTF(2) static void add(struct rt_split_text *out, const char *format, ...)
{
	size_t used = strlen(out->text);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(out->text + used, sizeof(out->text) - used, format, arguments);
	va_end(arguments);
}

struct rt_split_text rt_format_waits(const struct rt_split *split)
{
	struct rt_split_text out = {""};
	enum rt_part parts[RT_PART_STALL];
	for (size_t i = 0, count = rt_split_rank(split, parts); i < count; i++) {
		if (parts[i] != RT_PART_ON_CPU)
			add(&out, "%s%s %s", *out.text ? ", " : "", rt_part_names[parts[i]].label,
			    rt_format_duration((double)split->ns[parts[i]]).text);
	}
	return out;
}

static uint64_t length_of(const struct rt_trace_collection *collection)
{
	return collection->end_ticks - collection->start_ticks;
}

/* False if there are none. */
static bool add_stoppers(struct rt_split_text *out, const struct rt_trace *trace,
			 struct rt_period period)
{
	const struct rt_trace_collection *longest = NULL;
	uint64_t count = 0;
	for (const struct rt_trace_collection *next = NULL;
	     (next = rt_next_stopper(trace, period, next)); count++) {
		if (!longest || length_of(next) > length_of(longest))
			longest = next;
	}
	if (longest)
		add(out, "stopped by a %s", rt_describe_collection(longest).text);
	if (count > 1)
		add(out, " and %s shorter", rt_format_count(count - 1).text);
	return longest;
}

struct rt_split_text rt_format_period(const struct rt_trace *trace, struct rt_period period,
				      const struct rt_split *split)
{
	struct rt_split_text out = {""};
	enum rt_part parts[RT_PART_STALL];
	for (size_t i = 0, count = rt_split_rank(split, parts); i < count; i++) {
		if (i)
			add(&out, "%s", i + 1 == count ? ", and " : ", ");
		if (parts[i] != RT_PART_GC || !add_stoppers(&out, trace, period))
			add(&out, "%s", rt_part_names[parts[i]].phrase);
		add(&out, " for %s", rt_format_duration((double)split->ns[parts[i]]).text);
	}
	return out;
}
