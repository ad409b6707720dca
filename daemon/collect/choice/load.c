#include "collect/choice/load.h"

enum {
	MOST_OPEN_CALLS = 256
};

/* Not a locked add: an estimate will do. */
static void add_one(_Atomic uint32_t *count)
{
	atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
			      memory_order_relaxed);
}

static struct rt_site_load *load_of(const struct rt_load *load,
				    const struct rt_copied_record *record)
{
	return &load->sites[((uint32_t)record->word >> RT_SITE_SHIFT) % RT_MAX_SITES];
}

/* A tiny call nearly always ends within the same batch. */
void rt_load_count(struct rt_load *load, const struct rt_copied_record *records, size_t count)
{
	const struct rt_copied_record *open[MOST_OPEN_CALLS];
	size_t depth = 0, untimed = 0;
	for (const struct rt_copied_record *record = records; record < records + count; record++) {
		untimed += !record->ticks;
		if (rt_record_kind(record) == RT_RECORD_ENTER) {
			add_one(&load_of(load, record)->calls);
			if (depth < MOST_OPEN_CALLS)
				open[depth++] = record;
		} else if (depth) {
			const struct rt_copied_record *enter = open[--depth];
			if (record->ticks - enter->ticks < load->tiny_ticks)
				add_one(&load_of(load, enter)->tiny_calls);
		}
	}
	atomic_fetch_add_explicit(&load->events, count, memory_order_relaxed);
	atomic_fetch_add_explicit(&load->untimed_events, untimed, memory_order_relaxed);
}
