/* How often each site has been entered lately. It is kept only under a budget. */
#pragma once

#include "collect/ring_reader.h"

struct rt_site_load {
	_Atomic uint32_t calls, tiny_calls;
};

struct rt_load {
	/* RT_MAX_SITES of them; NULL if there is no budget. */
	struct rt_site_load *sites;
	_Atomic uint64_t events, untimed_events;
	/* A call that is shorter than this is tiny. */
	uint64_t tiny_ticks;
};

/* `records` are events. Threads that count at once may miss some of each other's calls. */
void rt_load_count(struct rt_load *load, const struct rt_copied_record *records, size_t count);
