/* Lays out a module's area of stubs: see proto/stubs.h. */
#pragma once

#include "instrument/patch/choice.h"
#include "proto/stubs.h"

/* Its size depends on the plan alone, and not on what is chosen. It is 0 if nothing is. */
struct rt_patch_offer rt_area_offer(const struct rt_patch_choice *choice, uint64_t bias);

/* What the area at `address` is to hold. The caller frees *out. */
RT_MUST_CHECK struct rt_error *rt_area_fill(const struct rt_patch_choice *choice,
					    const struct rt_patch_request *request,
					    uint64_t address, struct rt_stub_area **out);

static inline struct rt_stub_table *rt_area_table(struct rt_stub_area *area)
{
	return (struct rt_stub_table *)((char *)area + area->table);
}

struct rt_placement rt_area_placement(const struct rt_stub_function *function, uint64_t bias,
				      uint64_t address);
