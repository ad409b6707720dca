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

void rt_map_free(struct rt_map *map)
{
	free(map->entries);
	*map = (struct rt_map){0};
}
