#include "agent-native/managed/managed_pauses.h"

#include "agent-native/managed/managed_sites.h"
#include "agent-native/process.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/futex.h"

enum {
	SHARE_OF_TEXT = 64,
	SHARE_THAT_WAKES = 4
};

bool rt_managed_expect_pauses(void)
{
	struct rt_section section;
	if (rt_settings.no_waits || !rt_begin_defining(&section))
		return false;
	struct rt_ring_text area =
		rt_process_reserve_text(rt_agent.ring.geometry.text_bytes / SHARE_OF_TEXT);
	uint32_t padding = -area.offset % sizeof(struct rt_pause);
	bool has_room = area.size >= padding + sizeof(struct rt_pause);
	if (has_room)
		rt_agent.ring.header->pauses.area =
			(struct rt_ring_text){area.offset + padding, area.size - padding};
	rt_end_defining(&section);
	return has_room;
}

uint64_t rt_managed_ticks(void)
{
	return rt_now();
}

static void add(enum rt_span_kind kind, uint16_t detail, uint32_t tid, uint64_t start_ticks,
		uint64_t end_ticks)
{
	struct rt_ring_journal *pauses = &rt_agent.ring.header->pauses;
	uint64_t room = pauses->area.size / sizeof(struct rt_pause), head, waiting;
	if (!room)
		return;
	do {
		/* The tail first, so that it cannot have passed this head. */
		uint64_t tail = pauses->tail;
		head = pauses->head;
		waiting = head - tail;
		if (waiting >= room) {
			pauses->lost++;
			return;
		}
	} while (!atomic_compare_exchange_weak(&pauses->head, &head, head + 1));
	struct rt_pause *pause =
		(struct rt_pause *)(rt_agent.ring.text + pauses->area.offset) + (head % room);
	pause->start_ticks = start_ticks;
	pause->end_ticks = end_ticks;
	pause->tid = tid;
	pause->kind = kind;
	pause->detail = detail;
	/* Release: the collector reads the rest once it sees this. */
	atomic_store_explicit(&pause->number, head + 1, memory_order_release);
	if (waiting >= room / SHARE_THAT_WAKES)
		rt_ring_doorbell(rt_agent.ring.header);
}

void rt_managed_pause(enum rt_span_kind kind, uint16_t detail, uint32_t tid, uint64_t start_ticks)
{
	uint64_t end_ticks = rt_managed_ticks();
	if (rt_local.activity != RT_IN_PROGRAM)
		return;
	struct rt_section section;
	rt_section_enter(&section);
	if (rt_phase() == RT_RECORDING)
		add(kind, detail, tid, start_ticks, end_ticks);
	rt_section_leave(&section);
}
