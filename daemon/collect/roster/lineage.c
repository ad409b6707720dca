#include "collect/roster/lineage.h"

/* A child greets us within moments of its parent's end, not thousands of processes later. */
enum {
	ENDED_IN_A_GENERATION = 4096
};

struct rt_error *rt_lineage_add(struct rt_lineage *lineage, uint64_t id, uint64_t pid,
				uint64_t ring_id)
{
	const uint64_t keys[] = {[RT_BY_PID] = pid, [RT_BY_RING] = ring_id};
	for (int by = 0; by < RT_LINEAGE_KEYS; by++) {
		uint64_t *value = rt_map_at(&lineage->recent[by], keys[by] ?: UINT64_MAX);
		if (!value)
			return rt_error_no_memory();
		*value = id;
	}
	return NULL;
}

uint64_t rt_lineage_find(const struct rt_lineage *lineage, enum rt_lineage_key by, uint64_t key)
{
	const uint64_t *id =
		rt_map_find(&lineage->recent[by], key) ?: rt_map_find(&lineage->older[by], key);
	return id ? *id : 0;
}

bool rt_lineage_age(struct rt_lineage *lineage, size_t living)
{
	size_t most = ENDED_IN_A_GENERATION + 2 * living;
	if (lineage->recent[RT_BY_PID].count < most && lineage->recent[RT_BY_RING].count < most)
		return false;
	for (int by = 0; by < RT_LINEAGE_KEYS; by++) {
		rt_map_free(&lineage->older[by]);
		lineage->older[by] = lineage->recent[by];
		lineage->recent[by] = (struct rt_map){0};
	}
	return true;
}

void rt_lineage_free(struct rt_lineage *lineage)
{
	for (int by = 0; by < RT_LINEAGE_KEYS; by++) {
		rt_map_free(&lineage->recent[by]);
		rt_map_free(&lineage->older[by]);
	}
}
