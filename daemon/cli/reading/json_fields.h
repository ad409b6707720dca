/* The fields that the answers of all reading commands share. docs/json.md lists them. */
#pragma once

#include "analyze/selection.h"
#include "base/json_writer.h"

/* The fields "events", "lost_events", "cut" and "muted". */
void rt_json_event_counts(struct rt_json *json, const struct rt_selection *selection);

/* The ids of a process and a thread, either of which may be RT_NONE, and is then 0. */
void rt_json_place(struct rt_json *json, const struct rt_trace *trace, uint32_t process,
		   uint32_t thread);

/* The fields that identify a function. Those that are not known are "" or 0. */
void rt_json_function(struct rt_json *json, const struct rt_trace *trace, uint32_t function);
