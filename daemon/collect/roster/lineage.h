/* Finds a process's id by its PID or its ring, also for a while after it has ended. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/map.h"

enum rt_lineage_key {
	RT_BY_PID,
	RT_BY_RING,
	RT_LINEAGE_KEYS
};

/* A zeroed one is empty. */
struct rt_lineage {
	struct rt_map recent[RT_LINEAGE_KEYS], older[RT_LINEAGE_KEYS];
};

RT_MUST_CHECK struct rt_error *rt_lineage_add(struct rt_lineage *lineage, uint64_t id, uint64_t pid,
					      uint64_t ring_id);

/* 0 if there is none. */
uint64_t rt_lineage_find(const struct rt_lineage *lineage, enum rt_lineage_key by, uint64_t key);

/* Forgets the oldest, if it has grown large. If so, the `living` must be added again. */
bool rt_lineage_age(struct rt_lineage *lineage, size_t living);

void rt_lineage_free(struct rt_lineage *lineage);
