#include "base/map.h"

#include <stdbool.h>
#include <stdlib.h>

static bool grow(struct rt_map *map)
{
	struct rt_map grown = {.count = map->count,
			       .capacity = map->capacity ? map->capacity * 2 : 16};
	grown.shift = 64 - __builtin_ctzl(grown.capacity);
	grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
	if (!grown.entries)
		return false;
	for (size_t i = 0; i < map->capacity; i++) {
		if (map->entries[i].key)
			*rt_map_probe(&grown, map->entries[i].key) = map->entries[i];
	}
	free(map->entries);
	*map = grown;
	return true;
}

uint64_t *rt_map_add(struct rt_map *map, uint64_t key)
{
	if (map->count * 2 >= map->capacity && !grow(map))
		return NULL;
	struct rt_map_entry *entry = rt_map_probe(map, key);
	entry->key = key;
	map->count++;
	return &entry->value;
}

uint64_t rt_map_take(struct rt_map *map, uint64_t key)
{
	struct rt_map_entry *entry = map->count ? rt_map_probe(map, key) : NULL;
	if (!entry || !entry->key)
		return 0;
	const uint64_t value = entry->value;
	*entry = (struct rt_map_entry){0};
	map->count--;
	/* A search for any of those that follow may have had to pass it. */
	const size_t mask = map->capacity - 1;
	for (size_t at = (entry - map->entries + 1) & mask; map->entries[at].key;
	     at = (at + 1) & mask) {
		const struct rt_map_entry moving = map->entries[at];
		map->entries[at] = (struct rt_map_entry){0};
		*rt_map_probe(map, moving.key) = moving;
	}
	return value;
}

void rt_map_free(struct rt_map *map)
{
	free(map->entries);
	*map = (struct rt_map){0};
}
