/* The table from a hook's site to a dense number and a mode. */
#pragma once

#include "agent-native/state.h"

/* What a hook knows. `stack` and `frame_pointer` are its caller's. A probe gives its site's number
 * as `function`. */
struct rt_hook {
	enum rt_site_kind kind;
	uintptr_t function, address, stack, frame_pointer;
	/* As `address`, but also for a leave, whose site has none. */
	uintptr_t return_address;
	/* For a probe in RT_MODE_STACKED. */
	const struct rt_managed_stack *callers;
};

static inline bool rt_site_enters(enum rt_site_kind kind)
{
	return kind == RT_SITE_CYG_ENTER || kind == RT_SITE_CLR_ENTER || kind == RT_SITE_PENTER;
}

static inline bool rt_site_is_managed(enum rt_site_kind kind)
{
	return kind == RT_SITE_CLR_ENTER || kind == RT_SITE_CLR_LEAVE;
}

/* An enter hook's key holds the function too: a compiler may merge two calls of the hook. */
static inline uint64_t rt_site_key(enum rt_site_kind kind, uintptr_t function, uintptr_t address)
{
	return kind == RT_SITE_CYG_LEAVE ? function : address ^ function << 32;
}

static inline uintptr_t rt_site_first_entry(enum rt_site_kind kind, uintptr_t function,
					    uintptr_t address)
{
	uintptr_t place = (kind == RT_SITE_CYG_LEAVE ? function : address) / 8;
	/* A _pexit may come five bytes after a _penter. arch/x86_64_penter.S has this too. */
	if (kind == RT_SITE_PEXIT)
		place += (rt_agent.index_mask + 1) / 2 + 128;
	return place & rt_agent.index_mask;
}

/* The entry of the hook's site, or the free one where it would go. At least half are free. */
static inline struct rt_ring_entry *rt_site_probe(const struct rt_hook *hook, bool *found)
{
	uint64_t wanted = rt_site_key(hook->kind, hook->function, hook->address);
	uintptr_t at = rt_site_first_entry(hook->kind, hook->function, hook->address);
	for (uintptr_t step = 1;; step++) {
		struct rt_ring_entry *entry = &rt_agent.ring.index[at];
		uint64_t key = atomic_load_explicit(&entry->key, memory_order_acquire);
		*found = key == wanted;
		if (*found || !key || step > rt_agent.index_mask)
			return entry;
		at = (at + step) & rt_agent.index_mask;
	}
}

static inline struct rt_ring_entry *rt_site_find(const struct rt_hook *hook)
{
	bool found;
	struct rt_ring_entry *entry = rt_site_probe(hook, &found);
	return found ? entry : NULL;
}

/* Under the lock. Gives the first of `count` new numbers, or RT_SITE_OVER_LIMIT. */
uint32_t rt_sites_take(uint32_t count);

/* Under the lock. Gives the site's bits for a record, those of RT_SITE_OVER_LIMIT if it is full. */
uint32_t rt_site_define(const struct rt_hook *hook);

/* The sites of a module are among these, with others'. */
struct rt_site_range {
	uint16_t module;
	uint32_t first, last;
};

/* Under the lock. For a module that was unloaded, and for one that has come back unchanged. */
void rt_sites_forget(const struct rt_site_range *range);
void rt_sites_recall(const struct rt_site_range *range);
