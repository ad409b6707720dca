#include "trace/read/intern.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static struct rt_error *add_copy(struct rt_intern_pool *pool, uint64_t hash, const void *bytes,
				 size_t size, uint32_t *number)
{
	RT_TRY(RT_VECTOR_RESERVE(&pool->copies, pool->copies.count + 1));
	char *copy = malloc(size + 1);
	uint64_t *slot = copy ? rt_map_add(&pool->by_hash, hash) : NULL;
	if (!slot) {
		free(copy);
		return rt_error_no_memory();
	}
	memcpy(copy, bytes, size);
	copy[size] = '\0';
	*slot = *number = (uint32_t)pool->copies.count;
	pool->copies.items[pool->copies.count++] = (struct rt_interned){copy, size};
	return NULL;
}

struct rt_error *rt_intern(struct rt_intern_pool *pool, const void *bytes, size_t size,
			   uint32_t *number)
{
	if (!size)
		bytes = "";
	/* Odd keys only, as the map cannot hold 0. Runs with equal hashes take the next keys. */
	for (uint64_t hash = XXH3_64bits(bytes, size) | 1;; hash += 2) {
		const uint64_t *found = rt_map_find(&pool->by_hash, hash);
		if (!found)
			return add_copy(pool, hash, bytes, size, number);
		const struct rt_interned *copy = &pool->copies.items[*found];
		if (copy->size == size && memcmp(copy->bytes, bytes, size) == 0) {
			*number = (uint32_t)*found;
			return NULL;
		}
	}
}

void rt_intern_pool_free(struct rt_intern_pool *pool)
{
	RT_VECTOR_EACH (copy, &pool->copies)
		free(copy->bytes);
	rt_vector_free(&pool->copies);
	rt_map_free(&pool->by_hash);
}
