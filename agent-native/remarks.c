#include "agent-native/remarks.h"

#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/state.h"

void rt_remark_text(enum rt_remark_kind kind, struct rt_ring_text text)
{
	struct rt_ring *ring = &rt_agent.ring;
	uint32_t count = ring->header->remark_count;
	if (count >= ring->geometry.sites)
		return;
	ring->remarks[count] = (struct rt_ring_remark){kind, text};
	/* Release: the collector reads the remark once it sees the count. */
	atomic_store_explicit(&ring->header->remark_count, count + 1, memory_order_release);
}

void rt_remark(enum rt_remark_kind kind, const char *subject, const char *detail)
{
	rt_remark_text(kind, rt_process_add_text(subject, detail));
}

static void add_notice(void *sentence)
{
	rt_process_lock();
	rt_remark(RT_REMARK_NOTICE, sentence, NULL);
	rt_process_unlock();
}

void rt_notice_once(_Atomic bool *has_told, const char *sentence)
{
	if (rt_phase() == RT_RECORDING && rt_local.activity == RT_IN_PROGRAM &&
	    !atomic_exchange(has_told, true))
		rt_section_run(add_notice, (void *)sentence);
}
