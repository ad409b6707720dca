/* A guardian's copies of the areas in another process. Nothing that is read there is trusted. */
#pragma once

#include "instrument/address_space.h"
#include "proto/stubs.h"

struct rt_remote_area {
	struct rt_stub_place place;
	/* Where the process has that, and the table. */
	uint64_t place_address, table_address;
	/* NULL until it is read or made. */
	struct rt_stub_table *table;
};

typedef RT_VECTOR(struct rt_remote_area) rt_remote_areas;

/* Appends those that the agent lists, if it is there. */
RT_MUST_CHECK struct rt_error *rt_remote_areas_list(const struct rt_address_space *space,
						    rt_remote_areas *out);
void rt_remote_areas_free(rt_remote_areas *areas);

RT_MUST_CHECK struct rt_error *rt_remote_area_read_table(const struct rt_address_space *space,
							 struct rt_remote_area *area);

/* As rt_patch_take_step(). */
bool rt_remote_area_take_step(const struct rt_address_space *space,
			      const struct rt_remote_area *area, enum rt_patch_step step);

/* The patch that `step` is about to change at `address`, or NULL. */
const struct rt_stub_patch *rt_remote_area_patch_at(const struct rt_address_space *space,
						    const struct rt_remote_area *area,
						    uint64_t address, enum rt_patch_step step);

/* False once the agent has found its module gone, and given the area up. */
bool rt_remote_area_is_listed(const struct rt_address_space *space,
			      const struct rt_remote_area *area);

/*
 * Whether the module is still there for `step`, which is not RT_PATCH_CHECK. After a dlclose,
 * anything may be in its place, and may by chance have the two bytes of a short patch.
 */
bool rt_remote_area_has_module(const struct rt_address_space *space,
			       const struct rt_remote_area *area, enum rt_patch_step step);
