/* All that the hot path leaves over: starting, new sites, new blocks, and dropping. */
#include "agent-native/writer.h"

#include "agent-native/blocks.h"
#include "agent-native/calibration.h"
#include "agent-native/callers.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/settings.h"
#include "agent-native/threads.h"

/* The stack's bounds, a gap, two probe costs, a stall, and the record itself. */
enum {
	MOST_RECORDS_AT_ONCE = 6
};

static bool counts_as_event(const struct rt_hook *hook, uint64_t word)
{
	return hook || (word >> RT_KIND_SHIFT & RT_KIND_MASK) == RT_NOTE_THROWN_LEAVE;
}

static void count_lost(struct rt_thread *thread, bool is_event)
{
	struct rt_ring_thread *slot = thread ? thread->slot : NULL;
	if (is_event)
		atomic_fetch_add_explicit(slot ? &slot->lost_events
					       : &rt_agent.ring.header->lost_without_thread,
					  1, memory_order_relaxed);
}

/* The collector may yet find that the site is not chosen. False if it has to be defined first. */
static bool charge_drop_to_site(const struct rt_hook *hook)
{
	if (!hook || rt_site_is_managed(hook->kind))
		return true;
	struct rt_ring_entry *entry = rt_site_find(hook);
	if (entry)
		atomic_fetch_add_explicit(&entry->dropped, 1, memory_order_relaxed);
	return entry;
}

/* Drops without a system call, if the thread is known to have nowhere to write. */
static bool dropped_quickly(const struct rt_hook *hook, bool is_event)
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
	if (!thread || !thread->dropping || rt_ring_is_half_free() || !charge_drop_to_site(hook))
		return false;
	count_lost(thread, is_event);
	return true;
}

static void note_gap(struct rt_thread *thread)
{
	uint64_t lost = atomic_load_explicit(&thread->slot->lost_events, memory_order_relaxed);
	if (lost != thread->lost_when_noted || thread->dropping) {
		rt_append(thread, rt_now(), rt_note_word(RT_NOTE_GAP, lost));
		thread->callers = RT_CALLERS_LOST_IN_GAP;
	}
	thread->lost_when_noted = lost;
	thread->dropping = false;
}

static enum rt_site_mode probe_mode(uint32_t site)
{
	uint32_t mode = atomic_load_explicit(&rt_agent.ring.sites[site].mode, memory_order_relaxed);
	return mode == RT_MODE_UNTIMED ? RT_MODE_UNTIMED : RT_MODE_TIMED;
}

static uint32_t find_or_define_site(const struct rt_hook *hook)
{
	if (rt_site_is_managed(hook->kind))
		return (uint32_t)hook->function << RT_SITE_SHIFT |
		       (hook->callers ? RT_MODE_STACKED : probe_mode((uint32_t)hook->function));
	const struct rt_ring_entry *entry = rt_site_find(hook);
	if (entry)
		return atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed);
	rt_process_lock();
	uint32_t site_bits = rt_site_define(hook);
	rt_process_unlock();
	return site_bits;
}

/* A record on the slow path. */
struct pending {
	const struct rt_hook *hook;
	uint64_t word, began;
	bool is_untimed;
	/* The thread that is ready to take it; NULL if it is not to be recorded. */
	struct rt_thread *thread;
};

/* Readies a thread to take the record, which is completed. */
static void prepare(void *context)
{
	struct pending *record = context;
	const struct rt_hook *hook = record->hook;
	if (!rt_process_start())
		return;
	struct rt_thread *thread = rt_thread_current();
	bool has_room = thread && rt_block_make_room(thread, MOST_RECORDS_AT_ONCE);
	if (rt_collector_is_gone()) {
		rt_process_stop();
		return;
	}
	uint32_t site_bits = hook && thread ? find_or_define_site(hook) : 0;
	uint32_t site = site_bits >> RT_SITE_SHIFT;
	if (has_room)
		note_gap(thread);
	if (has_room && hook && rt_callers_are_due(thread)) {
		rt_callers_tell(thread, hook, site);
		has_room = !thread->dropping && rt_block_make_room(thread, MOST_RECORDS_AT_ONCE);
	}
	if (has_room && (uint8_t)site_bits == RT_MODE_STACKED)
		has_room = rt_callers_tell_stack(thread, hook, site, record->began) &&
			   rt_block_make_room(thread, MOST_RECORDS_AT_ONCE);
	if (!has_room) {
		if (thread)
			charge_drop_to_site(hook);
		count_lost(thread, counts_as_event(hook, record->word));
		return;
	}

	if (hook) {
		record->word = rt_event_word(hook->kind, site << RT_SITE_SHIFT, hook->stack);
		record->is_untimed = (uint8_t)site_bits == RT_MODE_UNTIMED;
		rt_calibrate_if_due(thread);
	}
	record->thread = thread;
}

static void define_for_calibration(void *hook)
{
	rt_site_define(hook);
}

/*
 * Records the event of `hook`, or if that is NULL the note `word`, and all the time since `began`
 * as a stall. That is 0 if the clock has not been read. `lanes`, unless NULL, go in place of the
 * time.
 */
static __attribute__((noinline, cold)) bool write_slowly(const struct rt_hook *hook, uint64_t word,
							 uint64_t began, const uint64_t *lanes)
{
	if (rt_local.activity != RT_IN_PROGRAM) {
		/* Not the program's call: our own, to a function that it has replaced and hooked.
		 */
		if (rt_local.activity == RT_CALIBRATING && hook)
			rt_call_on_stack((void *)hook, define_for_calibration, NULL);
		return false;
	}
	struct pending record = {.hook = hook, .word = word, .began = began};
	/* Again if a signal handler, let in as the section ended, has used up the room. */
	while (!dropped_quickly(hook, counts_as_event(hook, record.word))) {
		/* The first event of all comes before we know which clock to read. */
		bool knows_clock = rt_settings.address_length;
		record.began = record.began ?: knows_clock ? rt_now() : 0;
		record.thread = NULL;
		rt_section_run(prepare, &record);
		if (!record.thread)
			return false;
		uint64_t ticks = rt_now(), own_ticks = record.is_untimed ? 0 : ticks;
		if (rt_append(
			    record.thread, ticks,
			    rt_note_word(RT_NOTE_STALL, record.began ? ticks - record.began : 0)) &&
		    rt_append(record.thread, lanes ? *lanes : own_ticks, record.word))
			return true;
	}
	return false;
}

static inline bool record_slowly(const struct rt_hook *hook, uint64_t word, uint64_t began)
{
	return write_slowly(hook, word, began, NULL);
}

void rt_record_lanes(uintptr_t lanes, uintptr_t word)
{
	if (rt_phase() == RT_RECORDING)
		write_slowly(NULL, word, 0, &lanes);
}

static inline void record_at_site(const struct rt_hook *hook, uint32_t site_bits)
{
	uint8_t mode = (uint8_t)site_bits;
	struct rt_thread *thread = rt_phase() == RT_RECORDING ? rt_local.active : NULL;
	uint64_t ticks = thread && mode != RT_MODE_UNTIMED ? rt_now() : 0;
	if (!thread || mode == RT_MODE_STACKED ||
	    !rt_append(thread, ticks, rt_event_word(hook->kind, site_bits - mode, hook->stack)))
		record_slowly(hook, 0, ticks);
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

	const struct rt_hook hook = rt_native_hook(kind, function, address, stack, frame_pointer);
	const struct rt_ring_entry *entry = phase != RT_UNSTARTED ? rt_site_find(&hook) : NULL;
	uint32_t site_bits =
		entry ? atomic_load_explicit(&entry->site_and_mode, memory_order_relaxed) : 0;
	if ((uint8_t)site_bits == RT_MODE_OFF)
		return;
	if (entry)
		record_at_site(&hook, site_bits);
	else
		record_slowly(&hook, 0, 0);
}

void rt_record_probe(enum rt_site_kind kind, uint32_t site, uintptr_t stack)
{
	record_at_site(&(struct rt_hook){.kind = kind, .function = site, .stack = stack},
		       site << RT_SITE_SHIFT | probe_mode(site));
}

void rt_record_stacked_probe(uint32_t site, const struct rt_managed_stack *stack)
{
	const struct rt_hook hook = {.kind = RT_SITE_CLR_ENTER,
				     .function = site,
				     .stack = stack->frame_end,
				     .callers = stack};
	record_slowly(&hook, 0, stack->began);
}

bool rt_record_note(enum rt_record_kind kind, uint64_t payload)
{
	if (rt_phase() != RT_RECORDING ||
	    !atomic_load_explicit(&rt_agent.ring.header->has_hooks, memory_order_relaxed))
		return false;
	uint64_t word = rt_note_word(kind, payload);
	struct rt_thread *thread = rt_local.active;
	return (thread && rt_append(thread, rt_now(), word)) || record_slowly(NULL, word, 0);
}

void rt_note_late(uintptr_t offset)
{
	rt_record_note(RT_NOTE_LATE, offset);
}
