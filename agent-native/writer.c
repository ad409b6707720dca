/* All that the hot path leaves over: starting, new sites, new blocks, and dropping. */
#include "agent-native/writer.h"

#include "agent-native/blocks.h"
#include "agent-native/calibration.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/settings.h"
#include "agent-native/threads.h"

/* A gap, a probe cost, a stall, and the record itself. */
enum {
	MOST_RECORDS_AT_ONCE = 4
};

static uint64_t now(void)
{
	return rt_ticks(rt_settings.cycle_counter);
}

static bool counts_as_event(const struct rt_hook *hook, uint64_t word)
{
	return hook || (word >> RT_KIND_SHIFT & RT_KIND_MASK) == RT_NOTE_THROWN_LEAVE;
}

static void count_lost(struct rt_thread *thread, bool is_event)
{
	if (is_event)
		atomic_fetch_add_explicit(thread ? &thread->slot->lost_events
						 : &rt_agent.ring.header->lost_without_thread,
					  1, memory_order_relaxed);
}

/* Drops without a system call, if the thread is known to have nowhere to write. */
static bool dropped_quickly(bool is_event)
{
	if (rt_phase() == RT_COUNTING) {
		count_lost(NULL, is_event);
		return true;
	}
	if (rt_phase() != RT_RECORDING || rt_collector_is_gone())
		return false;
	if (rt_local.slotless_events) {
		rt_local.slotless_events--;
		count_lost(NULL, is_event);
		return true;
	}
	struct rt_thread *thread = rt_local.own;
	if (!thread || !thread->dropping || rt_ring_is_half_free())
		return false;
	count_lost(thread, is_event);
	return true;
}

static void note_gap(struct rt_thread *thread)
{
	uint64_t lost = atomic_load_explicit(&thread->slot->lost_events, memory_order_relaxed);
	if (lost != thread->lost_when_noted || thread->dropping)
		rt_append(thread, now(), rt_note_word(RT_NOTE_GAP, lost));
	thread->lost_when_noted = lost;
	thread->dropping = false;
}

static uint32_t find_or_define_site(const struct rt_hook *hook)
{
	if (rt_site_is_managed(hook->kind))
		return (uint32_t)hook->function << RT_SITE_SHIFT;
	const struct rt_ring_entry *entry = rt_site_find(hook);
	if (entry)
		return atomic_load_explicit(&entry->site_bits, memory_order_relaxed);
	rt_process_lock();
	uint32_t site_bits = rt_site_define(hook);
	rt_process_unlock();
	return site_bits;
}

static bool record_in_section(const struct rt_hook *hook, uint64_t word)
{
	if (!rt_process_start())
		return false;
	uint64_t began = now();
	struct rt_thread *thread = rt_thread_current();
	bool has_room = thread && rt_block_make_room(thread, MOST_RECORDS_AT_ONCE);
	if (rt_collector_is_gone()) {
		rt_process_stop();
		return false;
	}
	if (!has_room) {
		count_lost(thread, counts_as_event(hook, word));
		return false;
	}

	note_gap(thread);
	if (hook) {
		word = rt_event_word(hook->kind, find_or_define_site(hook), hook->stack);
		rt_calibrate_if_due(thread);
	}
	uint64_t ticks = now();
	rt_append(thread, ticks, rt_note_word(RT_NOTE_STALL, ticks - began));
	return rt_append(thread, ticks, word);
}

/* Records the event of `hook`, or if that is NULL the note `word`. */
static __attribute__((noinline, cold)) bool record_slowly(const struct rt_hook *hook, uint64_t word)
{
	if (rt_local.activity != RT_IN_PROGRAM) {
		/* Not the program's call: our own, to a function that it has replaced and hooked.
		 */
		if (rt_local.activity == RT_CALIBRATING && hook)
			rt_site_define(hook);
		return false;
	}
	if (dropped_quickly(counts_as_event(hook, word)))
		return false;

	struct rt_section section;
	rt_section_enter(&section);
	bool recorded = record_in_section(hook, word);
	rt_section_leave(&section);
	return recorded;
}

void rt_record_hook(enum rt_site_kind kind, uintptr_t function, uintptr_t address, uintptr_t stack,
		    uintptr_t frame_pointer)
{
	enum rt_phase phase = rt_phase();
	if (phase == RT_STOPPED)
		return;
	if (phase == RT_UNSTARTED && !rt_libc_is_ready()) {
		atomic_fetch_add_explicit(&rt_agent.events_before_libc, 1, memory_order_relaxed);
		return;
	}

	const struct rt_hook hook = {kind, function, address, stack, frame_pointer};
	struct rt_thread *thread = rt_local.active;
	const struct rt_ring_entry *entry = phase == RT_RECORDING ? rt_site_find(&hook) : NULL;
	if (entry && atomic_load_explicit(&entry->mode, memory_order_relaxed) == RT_MODE_OFF)
		return;
	if (entry && thread) {
		uint32_t site_bits = atomic_load_explicit(&entry->site_bits, memory_order_relaxed);
		if (rt_append(thread, now(), rt_event_word(kind, site_bits, stack)))
			return;
	}
	record_slowly(&hook, 0);
}

void rt_record_probe(enum rt_site_kind kind, uint32_t site, uintptr_t stack)
{
	struct rt_thread *thread = rt_local.active;
	if (!thread || rt_phase() != RT_RECORDING ||
	    !rt_append(thread, now(), rt_event_word(kind, site << RT_SITE_SHIFT, stack)))
		record_slowly(&(struct rt_hook){.kind = kind, .function = site, .stack = stack}, 0);
}

bool rt_record_note(enum rt_record_kind kind, uint64_t payload)
{
	if (rt_phase() != RT_RECORDING ||
	    !atomic_load_explicit(&rt_agent.ring.header->has_hooks, memory_order_relaxed))
		return false;
	uint64_t word = rt_note_word(kind, payload);
	struct rt_thread *thread = rt_local.active;
	return (thread && rt_append(thread, now(), word)) || record_slowly(NULL, word);
}

void rt_note_late(uintptr_t offset, uintptr_t unused)
{
	(void)unused;
	rt_record_note(RT_NOTE_LATE, offset);
}
