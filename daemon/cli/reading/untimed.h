/* What the reading commands say of calls that read no clock, under --fast. */
#pragma once

#include "analyze/corrected_time.h"
#include "analyze/selection.h"
#include "base/json_writer.h"
#include "base/units.h"

/* Says on stderr where their time is, if the selection has a process that was recorded so. */
void rt_warn_of_untimed(const struct rt_selection *selection);

/*
 * The field `name`_ns, a sum over calls. If some of those were untimed it is null, and
 * `name`_seen_ns follows with the part that was measured.
 */
void rt_json_sum(struct rt_json *json, const char *name, uint64_t ns, uint64_t untimed_calls);

/* The field "untimed_calls", if there are any. */
void rt_json_untimed_calls(struct rt_json *json, uint64_t untimed_calls);

/* Such a sum as a column: with '>' if it is only a part, or '-' if that part says nothing. */
void rt_print_sum(struct rt_estimate sum, uint64_t untimed_calls);
struct rt_figure rt_format_sum(struct rt_estimate sum, uint64_t untimed_calls);
