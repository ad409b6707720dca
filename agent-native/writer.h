/* The ring writer, as hooks see it. The hot path takes no lock and makes no system call. */
#pragma once

#include "agent-native/cursor.h"
#include "agent-native/sites.h"
#include "proto/clock.h"

/* A frame begins with its caller's frame pointer. */
#define RT_CALLERS_FRAME (*(uintptr_t *)__builtin_frame_address(0))

/* Records a hook's event whatever the state: a new site, a full block, a child of fork. */
void rt_record_hook(enum rt_site_kind kind, uintptr_t function, uintptr_t address, uintptr_t stack,
		    uintptr_t frame_pointer);

/* The same for a managed probe. */
void rt_record_probe(enum rt_site_kind kind, uint32_t site, uintptr_t stack);
void rt_record_stacked_probe(uint32_t site, const struct rt_managed_stack *stack);

/* Adds a note of values that has found no room. See rt_value_word(). */
__attribute__((cold)) void rt_record_lanes(uintptr_t lanes, uintptr_t word);

/* Adds a note to this thread's stream, if the process has hooks. False if it was not recorded. */
bool rt_record_note(enum rt_record_kind kind, uint64_t payload);

/* From what rt_record_hook() takes. */
static inline struct rt_hook rt_native_hook(enum rt_site_kind kind, uintptr_t function,
					    uintptr_t address, uintptr_t stack,
					    uintptr_t frame_pointer)
{
	return (struct rt_hook){
		.kind = kind,
		.function = function,
		.address = kind == RT_SITE_CYG_LEAVE ? 0 : address,
		.stack = stack,
		.frame_pointer = frame_pointer,
		.return_address = address,
	};
}

static inline uint64_t rt_event_word(enum rt_site_kind kind, uint32_t site_bits, uintptr_t stack)
{
	uint64_t record_kind = rt_site_enters(kind) ? RT_RECORD_ENTER : RT_RECORD_LEAVE;
	return (uint64_t)rt_position(stack) << RT_POSITION_SHIFT | site_bits |
	       record_kind << RT_KIND_SHIFT;
}

/* For a site in `mode`, a constant. False leaves the event to rt_record_hook(). */
static inline __attribute__((always_inline)) bool
rt_try_record(enum rt_site_kind kind, enum rt_site_mode mode, uint32_t site_bits, uintptr_t stack)
{
	struct rt_thread *thread = rt_local.active;
	if (RT_UNLIKELY(!thread))
		return false;

	/* The clock is read first, so a handler that cuts in is wholly before or after the event.
	 */
	return rt_append(thread, mode == RT_MODE_UNTIMED ? 0 : rt_cycles(),
			 rt_event_word(kind, site_bits - mode, stack));
}

/*
 * The usual case, which runs in the shadow of the clock read. False leaves the event to
 * rt_record_hook().
 */
static inline __attribute__((always_inline)) bool
rt_try_record_hook(enum rt_site_kind kind, uintptr_t function, uintptr_t address, uintptr_t stack)
{
	struct rt_ring_entry *index =
		atomic_load_explicit(&rt_agent.fast_index, memory_order_acquire);
	if (RT_UNLIKELY(!index))
		return false;
	struct rt_ring_entry *entry = &index[rt_site_first_entry(kind, function, address)];
	/* Acquire: the key is stored after the site. */
	uint64_t key = atomic_load_explicit(&entry->key, memory_order_acquire);
	if (RT_UNLIKELY(key != rt_site_key(kind, function, address)))
		return false;
	uint32_t site_bits = atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed);
	/* Laid out for the others, which have no clock read to hide a jump behind. */
	if (RT_UNLIKELY((uint8_t)site_bits == RT_MODE_TIMED))
		return rt_try_record(kind, RT_MODE_TIMED, site_bits, stack);
	if (RT_LIKELY((uint8_t)site_bits == RT_MODE_UNTIMED))
		return rt_try_record(kind, RT_MODE_UNTIMED, site_bits, stack);
	return (uint8_t)site_bits == RT_MODE_OFF;
}
