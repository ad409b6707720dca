/* The processes of a systemd unit, known by their control groups. */
#pragma once

#include "base/vector.h"

/*
 * Fills an empty list with them, but for this process. A name with no suffix is a service's. Of
 * several units with the name, the outermost are meant. None is an error.
 */
RT_MUST_CHECK struct rt_error *rt_unit_processes(const char *unit, rt_numbers *out);
