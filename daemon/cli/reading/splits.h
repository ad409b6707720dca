/* How the reading commands show what a time went to. */
#pragma once

#include "analyze/split.h"
#include "base/json_writer.h"

/* The fields "split" and "pauses", after `prefix`. Each is null if it is not known. */
void rt_json_split(struct rt_json *json, const char *prefix, const struct rt_split *split);

/* Those two, and "collections" if any stopped the period's thread. */
void rt_json_period(struct rt_json *json, const struct rt_trace *trace, struct rt_period period,
		    const struct rt_split *split);

/* An element of such a list. */
void rt_json_collection(struct rt_json *json, const struct rt_trace *trace,
			const struct rt_trace_collection *collection);

struct rt_split_text {
	char text[512];
};

/* As "preempted 50.1 ms, GC 3.20 ms". Empty if it has no wait worth a mention. */
struct rt_split_text rt_format_waits(const struct rt_split *split);

/* As "preempted for 50.1 ms, and on a CPU for 3.20 ms". Empty if nothing is known. */
struct rt_split_text rt_format_period(const struct rt_trace *trace, struct rt_period period,
				      const struct rt_split *split);
