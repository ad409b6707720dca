/* A hash table from 64-bit keys to 64-bit values, quick enough to use once for each event. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The key 0 marks a free entry, and cannot be stored. */
struct rt_map_entry {
	uint64_t key, value;
};

/* A zeroed map is empty. To list it, visit `capacity` entries and skip the free ones. */
struct rt_map {
	struct rt_map_entry *entries;
	size_t count, capacity;
	unsigned shift;
};

/* The entry of `key`, or the free one where it would go. The map must have entries. */
static inline struct rt_map_entry *rt_map_probe(const struct rt_map *map, uint64_t key)
{
	size_t at = (key * 0x9e3779b97f4a7c15) >> map->shift;
	while (__builtin_expect(map->entries[at].key != key, 0) && map->entries[at].key)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

/* The value of `key`, or NULL. The pointer holds until the next key is added. */
static inline uint64_t *rt_map_find(const struct rt_map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	struct rt_map_entry *entry = rt_map_probe(map, key);
	return entry->key ? &entry->value : NULL;
}

/* Adds a key that is absent, with the value 0. NULL means out of memory. */
uint64_t *rt_map_add(struct rt_map *map, uint64_t key);

/* Finds `key`, or adds it with the value 0. NULL means out of memory. */
static inline uint64_t *rt_map_at(struct rt_map *map, uint64_t key)
{
	uint64_t *value = rt_map_find(map, key);
	return __builtin_expect(!!value, 1) ? value : rt_map_add(map, key);
}

/* Removes `key`, and gives its value, or 0 if it was absent. */
uint64_t rt_map_take(struct rt_map *map, uint64_t key);

/* A key for `key` and then `more`. It is never 0. */
static inline uint64_t rt_map_mix(uint64_t key, uint64_t more)
{
	key = ((key * 0xff51afd7ed558ccd) + more + 1) * 0x9e3779b97f4a7c15;
	return (key ^ (key >> 32)) | 1ULL << 63;
}

void rt_map_free(struct rt_map *map);
