/* Under --args: makes the plans that native sites ask for, and knows what each site's notes hold.
 */
#pragma once

#include "collect/functions/site_table.h"
#include "proto/values.h"

struct rt_value_site {
	/* Its function's id; 0 until the rest is set, and for a site without values. */
	_Atomic uint32_t function;
	/* A bit for each value that its runs have. */
	uint32_t known;
	/* A bit for each of the first lanes of a run that means nothing, and is not stored. */
	uint64_t idle_lanes;
	uint8_t lanes, texts;
};

/* Zeroed for a process that takes no values. */
struct rt_value_sites {
	struct rt_site_table *table;
	/* RT_MAX_SITES of them. Read them without the lock, `function` first. */
	struct rt_value_site *sites;
	/* The last site that was answered, and how much of the plans' area is taken. */
	_Atomic uint32_t answered;
	uint32_t used;
	/* The functions whose signatures have been written. The table's lock guards it. */
	struct rt_map described;
};

RT_MUST_CHECK struct rt_error *rt_value_sites_init(struct rt_value_sites *values,
						   struct rt_site_table *table);
void rt_value_sites_destroy(struct rt_value_sites *values);

/* Whether a thread of the program waits for rt_value_sites_answer(). */
bool rt_value_sites_are_asked(const struct rt_value_sites *values);

/* For one thread at a time. */
RT_MUST_CHECK struct rt_error *rt_value_sites_answer(struct rt_value_sites *values);

/* For a site that a note names, and whose `function` is 0. It is set if this is a method's. */
RT_MUST_CHECK struct rt_error *rt_value_sites_resolve(struct rt_value_sites *values,
						      uint32_t number);
