/* Arguments and results, as the CLR agent sees the ring writer. See also managed.h. */
#pragma once

#include "agent-native/managed/managed.h"
#include "proto/values.h"

/* From now on the method's values are recorded. `entries` are as rt_told_entry says. */
RT_MANAGED_API void rt_managed_want_values(uint32_t method, const void *entries, uint32_t size);

/* The probes take a method's number with these above it. */
#define RT_OF_RESULT ((uint64_t)1 << 32)
#define RT_BEGINS_RUN ((uint64_t)1 << 33)

/* One note, before the method's own probe. The first is a quick probe, and the second its slow one.
 */
RT_MANAGED_API uintptr_t rt_managed_lanes(uint64_t two, uint64_t third, uint64_t method);
RT_MANAGED_API void rt_managed_lanes_slowly(uint64_t two, uint64_t third, uint64_t method);

/* After those notes. `units` is NULL for a null reference. */
RT_MANAGED_API void rt_managed_text(const uint16_t *units, uint32_t length, uint64_t method);
