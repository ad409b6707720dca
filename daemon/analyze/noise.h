/* Tells a change in a function from the noise between two runs. docs/diff.md has the rules. */
#pragma once

#include "analyze/changes.h"

/* For rt_run_figures. */
double rt_outlier_ns(const struct rt_profile_row *row);

/* Sets each function's verdict. */
RT_MUST_CHECK struct rt_error *rt_judge_changes(struct rt_changes *changes, double threshold);
