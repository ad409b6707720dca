/* The text of `replay`, which can be gigabytes, and so is put together without stdio. */
#pragma once

#include "analyze/gaps.h"
#include "cli/reading/async.h"

/* Unless `is_whole`, repeats are folded and long names shortened. */
RT_MUST_CHECK struct rt_error *rt_print_replay(const struct rt_trace *trace,
					       struct rt_timeline *timeline,
					       const rt_timed_gaps *gaps,
					       const struct rt_slice_finder *slices, bool is_whole);
