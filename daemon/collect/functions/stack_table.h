/*
 * A process's stored stacks, and their frames: numbered and written when first met. Stacks share
 * their outer parts. Call these under the lock of `sites`.
 */
#pragma once

#include "collect/functions/site_table.h"

/* A zeroed one is empty. */
struct rt_stack_table {
	uint32_t frame_count, stack_count, unknown_frame;
	/* From a module's file, to the place in `by_address` of its map, plus 1. */
	struct rt_map files;
	/* From an address, and from an RT_SITE_CLR_PLACE, to an rt_frame_ids. */
	RT_VECTOR(struct rt_map) by_address;
	struct rt_map by_site;
	/* From an outer stack and one more frame. */
	struct rt_map stacks;
	bool is_full;
};

/* Frames with ids in a row, innermost first. All but the last are inlined. */
struct rt_frame_ids {
	uint32_t first, count;
};

/* `place` must have an image. */
RT_MUST_CHECK struct rt_error *rt_stack_table_native(struct rt_stack_table *table,
						     struct rt_site_table *sites,
						     const struct rt_place *place,
						     struct rt_frame_ids *out);
RT_MUST_CHECK struct rt_error *rt_stack_table_managed(struct rt_stack_table *table,
						      struct rt_site_table *sites, uint32_t number,
						      struct rt_frame_ids *out);

/* The stack of an entry to `function` from these frames, which are innermost first. */
RT_MUST_CHECK struct rt_error *rt_stack_table_entry(struct rt_stack_table *table,
						    struct rt_site_table *sites, uint32_t function,
						    const rt_numbers *frames, bool is_complete,
						    uint32_t *id);

void rt_stack_table_destroy(struct rt_stack_table *table);
