/* The flat profile: counts and corrected times for each function, module, thread or process. */
#pragma once

#include "analyze/histogram.h"
#include "analyze/selection.h"
#include "analyze/split.h"

enum rt_grouping {
	RT_BY_FUNCTION,
	RT_BY_MODULE,
	RT_BY_THREAD,
	RT_BY_PROCESS,
};

enum rt_measure {
	/* While the row is on top of the stack. */
	RT_MEASURE_SELF,
	/* While it is on the stack at all, so recursion counts once. */
	RT_MEASURE_TOTAL,
	/* These are of single calls, and have a value only if the row has samples. */
	RT_MEASURE_MIN,
	RT_MEASURE_P50,
	RT_MEASURE_P99,
	RT_MEASURE_MAX,
	RT_MEASURE_COUNT,
};

struct rt_profile_row {
	/* The place in the trace of the function, module, thread or process. */
	uint32_t subject;
	/* The inlined calls are among the calls. */
	uint64_t calls, inlined_calls;
	/* It is a muted function or holds one, so there were more calls than these. */
	bool is_muted;
	/* Those that ended by a managed exception. Only functions have them. */
	uint64_t thrown_calls;
	/*
	 * Those that gave their time to a caller outside the row, or would have. With any, self and
	 * total are only the part that was measured, and the samples are some of the calls.
	 */
	uint64_t untimed_calls;
	/* Calls that were seen from start to end. Only functions have them. */
	uint64_t samples;
	struct rt_histogram histogram;
	struct rt_estimate measures[RT_MEASURE_COUNT];
	/* Of its self time and its total. Known only if the trace's waits were loaded. */
	struct rt_split splits[RT_MEASURE_MIN];
};

typedef RT_VECTOR(struct rt_profile_row) rt_profile;

/* A row for each subject that was on a stack, in the trace's order. Always free `profile`. */
RT_MUST_CHECK struct rt_error *rt_profile_build(struct rt_selection *selection,
						enum rt_grouping grouping, rt_profile *profile);

struct rt_tallies;

/* The same by function, from tallies of the caller's own pass. It empties them. */
RT_MUST_CHECK struct rt_error *rt_profile_of_tallies(const struct rt_selection *selection,
						     struct rt_tallies *tallies,
						     rt_profile *profile);

/* From the histogram, so within 1%. For an async method this is its wall time. */
uint64_t rt_profile_sum_of_samples(const struct rt_profile_row *row);

void rt_profile_free(rt_profile *profile);
