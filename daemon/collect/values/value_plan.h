/* Turns the places of a site's values into the lanes that its hook is to read. */
#pragma once

#include "collect/functions/site_table.h"
#include "symbols/values/hook_values.h"

struct rt_planned_site {
	const struct rt_ring_site *defined;
	enum rt_value_part part;
	/* The function has a file, with debug information. The hook is where that returns to. */
	struct rt_place function, hook;
};

struct rt_drafted_plan {
	/* A bit for each value that it has. */
	uint32_t known;
	uint32_t lane_count;
	struct rt_lane lanes[RT_MAX_VALUE_LANES + RT_NOTE_LANES];
	/* Last, as its own lanes are left out. */
	struct rt_value_plan head;
};

RT_MUST_CHECK struct rt_error *rt_value_plan_draft(const struct rt_planned_site *site,
						   const rt_parameters *parameters,
						   struct rt_drafted_plan *out);
