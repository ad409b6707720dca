/* Finding a thread that can call dlopen where it stands: one that holds no lock that it takes. */
#pragma once

#include "instrument/ptrace/tracee.h"

/*
 * Stops and borrows such a thread, trying until `deadline_ns` of CLOCK_MONOTONIC. Release the
 * tracee if this succeeds.
 */
RT_MUST_CHECK struct rt_error *rt_reach_safe_point(struct rt_tracee *tracee,
						   const struct rt_address_space *space,
						   uint64_t deadline_ns);
