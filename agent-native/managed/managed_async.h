/* Async methods, as the CLR agent sees the ring writer. See also managed.h. */
#pragma once

#include "agent-native/managed/managed.h"
#include "proto/async.h"

struct rt_managed_await {
	uint32_t il_offset;
	/* The method whose result is awaited, or empty. */
	char *callee;
};

/* Gives the first of `count` sites in a row, or 0 if there are none or the table is full. */
RT_MANAGED_API uint32_t rt_managed_define_awaits(uint32_t module, uint32_t token,
						 const struct rt_managed_await *awaits,
						 uint32_t count);

/* Before the method's first event. `machine` is the token of its state machine's type. */
RT_MANAGED_API void rt_managed_set_async_role(uint32_t method, uint32_t role, uint32_t machine);

/* The probes take a method's number with this above it. */
static inline uint64_t rt_async_subject(enum rt_record_kind kind, uint32_t detail)
{
	return (uint64_t)(detail << 8 | kind) << 32;
}

/* One note. The first is a quick probe, and the second its slow one. */
RT_MANAGED_API uintptr_t rt_managed_async_note(uint64_t subject, uint32_t identity);
RT_MANAGED_API void rt_managed_async_note_slowly(uint64_t subject, uint32_t identity);
