/* What the reading commands say of functions that were muted to keep to a budget. */
#pragma once

#include "analyze/selection.h"
#include "base/json_writer.h"

/* Names the first few on stderr. */
void rt_warn_of_muted(const struct rt_selection *selection);

/* The field "muted", if there are any. */
void rt_json_muted(struct rt_json *json, const struct rt_selection *selection);

/* The field "calls". If some were not counted it is null, and "calls_seen" follows. */
void rt_json_calls(struct rt_json *json, uint64_t calls, bool is_muted);

/* The column of calls, with '>' if some were not counted. */
void rt_print_calls(uint64_t calls, bool is_muted);

/* Since the start of the trace. */
uint64_t rt_muted_from_ns(const struct rt_trace *trace, const struct rt_trace_muted *muted);
