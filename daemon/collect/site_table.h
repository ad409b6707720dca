/* What each of a ring's sites means, worked out once, when an event first names it. */
#pragma once

#include "collect/functions.h"

/* A caller's frame is expected within this many positions above its callee's: 4 KiB. */
enum {
	RT_NEAR = 4096 / RT_POSITION_UNIT
};

struct rt_site {
	/* As in trace/ops.h. */
	uint32_t callee;
	/*
	 * From the hook's stack pointer to the frame's position: its canonical frame address, which
	 * is what frames are compared by. An odd value is only a lower bound.
	 */
	uint32_t rise;
	/* How far the innermost frame may lie above for the event to be plain; 0 if unresolved. */
	_Atomic uint32_t reach;
	/* All ones if the frame shares its host's position. */
	uint32_t shares_position;
};

struct rt_site_table {
	/* RT_MAX_SITES of them. Read them without the lock, `reach` first. */
	struct rt_site *sites;
	/* Guards the rest. */
	pthread_mutex_t lock;
	const struct rt_ring *ring;
	struct rt_functions functions;
	/* From a module's number in the ring to its held rt_module_file. */
	struct rt_map files;
};

RT_MUST_CHECK struct rt_error *rt_site_table_init(struct rt_site_table *table,
						  const struct rt_ring *ring,
						  struct rt_recording_state *recording,
						  struct rt_segment_writer *writer);

/* Accepts a zeroed table. */
void rt_site_table_destroy(struct rt_site_table *table);

/* Gives NULL in `*out` if the ring does not define the site. */
RT_MUST_CHECK struct rt_error *rt_site_table_resolve(struct rt_site_table *table, uint32_t number,
						     const struct rt_site **out);
