/* Writes the notes that carry arguments and results: see proto/values.h. */
#pragma once

#include "agent-native/plans.h"
#include "agent-native/settings.h"
#include "agent-native/writer.h"

/* A hook may run before the settings have been read. */
static inline bool rt_may_take_values(void)
{
	return rt_phase() <= RT_RECORDING &&
	       (rt_settings.takes_values || !rt_settings.address_length);
}

static inline __attribute__((always_inline)) void rt_put_lanes(uint64_t lanes, uint64_t word)
{
	struct rt_thread *thread = rt_local.active;
	if (RT_UNLIKELY(!thread || !rt_append(thread, lanes, word)))
		rt_record_lanes(lanes, word);
}

static inline __attribute__((always_inline)) uint32_t
rt_read_lane(const struct rt_lane *lane, const uintptr_t bases[static RT_LANE_BASES])
{
	uint32_t bits;
	__builtin_memcpy(&bits, (const void *)(bases[lane->base] + lane->offset), sizeof(bits));
	return (bits & lane->mask) | lane->constant;
}

static inline __attribute__((always_inline)) uint64_t
rt_read_two_lanes(const struct rt_lane *lanes, const uintptr_t bases[static RT_LANE_BASES])
{
	return rt_read_lane(lanes, bases) | (uint64_t)rt_read_lane(lanes + 1, bases) << 32;
}

/* All but its texts. */
static inline __attribute__((always_inline)) void
rt_follow_plan(const struct rt_value_plan *plan, uint32_t site,
	       const uintptr_t bases[static RT_LANE_BASES])
{
	const struct rt_lane *lanes = plan->lanes;
	for (uint32_t note = 0, notes = plan->notes; note < notes; note++, lanes += RT_NOTE_LANES)
		rt_put_lanes(rt_read_two_lanes(lanes, bases),
			     rt_value_word(!note, site, rt_read_lane(lanes + 2, bases)));
}

/* Adds a text to the run. It reads only the bytes that `head` counts. */
void rt_put_text(uint32_t site, uint32_t head, const void *bytes);

/*
 * Before a native hook's event, if rt_may_take_values(): writes its values, if it has any. A
 * classic leave that has no base for the registers has an unknown result.
 */
void rt_record_values(const struct rt_hook *hook, const uintptr_t bases[static RT_LANE_BASES]);

/* As rt_record_hook(), with any values. `registers` lie just below the hook's return address. */
void rt_record_classic_hook(enum rt_site_kind kind, uintptr_t function, uintptr_t address,
			    uintptr_t stack, uintptr_t frame_pointer, const uint64_t *registers);

/*
 * Its usual case: a site in RT_MODE_VALUES, in a function that still has its frame. False if it has
 * recorded nothing.
 */
bool rt_try_valued_enter(uintptr_t function, uint32_t site, const uint64_t *registers);
bool rt_try_valued_leave(uintptr_t function, uint32_t site, const uint64_t *registers);
