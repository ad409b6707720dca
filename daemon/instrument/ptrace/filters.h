/* Whether a process's seccomp filters let through every call that attaching and recording make. */
#pragma once

#include "instrument/procfs.h"

/* Before any is stopped. Each runs hooks, so all must have the same filters. */
RT_MUST_CHECK struct rt_error *rt_filters_check_threads(pid_t pid,
							const struct rt_proc_status *process);

/* The kernel shows the filters of a thread only while we hold it stopped. */
RT_MUST_CHECK struct rt_error *rt_filters_check_stopped(pid_t thread,
							const struct rt_proc_status *process);
