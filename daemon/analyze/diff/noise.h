/* Tells a change in a function from the noise between two runs. */
#pragma once

#include "analyze/diff/changes.h"

/* How many of a function's calls, in each run, may be long by chance; and their `outlier_ns`. */
uint64_t rt_outlier_count(const struct rt_change *change);
double rt_outlier_ns(const struct rt_profile_row *row, uint64_t count);

/* Sets each function's verdict. */
RT_MUST_CHECK struct rt_error *rt_judge_changes(struct rt_changes *changes, double threshold);
