/* What the user must be told of a recording that has ended. */
#pragma once

#include "collect/collector.h"

/* Gives NULL if it holds events and every write succeeded. The caller frees it. */
struct rt_error *rt_recording_verdict(const struct rt_collector_status *status);

/* Whether it timed several processes, none of which had calls to record: as in a build. */
bool rt_recording_has_only_processes(const struct rt_collector_status *status);

/* The same as the first, for the forks that never came, and for all missing processes. */
struct rt_error *rt_missing_forks(const struct rt_collector_status *status);
struct rt_error *rt_missing_processes(const struct rt_collector_status *status);
