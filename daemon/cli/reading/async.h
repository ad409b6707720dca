/* What the reading commands say of async calls. */
#pragma once

#include <stdio.h>

#include "analyze/logical_calls.h"
#include "analyze/profile.h"
#include "analyze/timeline.h"
#include "base/json_writer.h"

/* After a row's name, and among its fields. Both do nothing for any other function. */
void rt_print_wall_time(const struct rt_trace *trace, const struct rt_profile_row *row);
void rt_json_wall_time(struct rt_json *json, const struct rt_trace *trace,
		       const struct rt_profile_row *row);

/* How the call's time went. `corrected_ns` is the total of its tree. */
void rt_print_running_time(const struct rt_trace *trace, const struct rt_logical_call *call,
			   const struct rt_running *awaited, const char *subject,
			   uint64_t corrected_ns);

/* The fields "async_call", "parent", "wall_ns", "running_ns", the split of that, and "slices". */
void rt_json_logical_call(struct rt_json *json, const struct rt_trace *trace,
			  const struct rt_logical_call *call);

/* Tells which async call a line of `replay` is a slice of. A zeroed one can be opened or freed. */
struct rt_slice_finder {
	const struct rt_selection *selection;
	struct rt_logical_calls logical;
	struct rt_map slices;
};

RT_MUST_CHECK struct rt_error *rt_slice_finder_open(struct rt_selection *selection,
						    struct rt_slice_finder *finder);
void rt_slice_finder_free(struct rt_slice_finder *finder);

/* NULL if it is none. */
const struct rt_logical_slice *rt_slice_find(const struct rt_slice_finder *finder,
					     const struct rt_call *call);

/* The marks of such a line. */
void rt_write_slice(FILE *out, const struct rt_slice_finder *finder,
		    const struct rt_logical_slice *slice);

/* The field "async_calls", if there are any. */
void rt_json_logical_calls(struct rt_json *json, const struct rt_slice_finder *finder);
