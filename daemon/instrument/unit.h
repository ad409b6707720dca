/* The processes of a systemd unit, known by their control groups. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/* `groups` is as /proc/PID/cgroup. A `unit` with no known suffix is a service. */
bool rt_is_in_unit(const char *groups, const char *unit);

/* Appends them, but for this process. It is an error if there are none. */
RT_MUST_CHECK struct rt_error *rt_unit_processes(const char *unit, rt_numbers *out);
