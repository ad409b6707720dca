/* Keeps one copy of each distinct run of bytes, and numbers the copies from 0. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/map.h"
#include "base/vector.h"

struct rt_interned {
	/* Followed by a zero byte. It never moves. */
	char *bytes;
	size_t size;
};

/* A zeroed pool is empty. */
struct rt_intern_pool {
	RT_VECTOR(struct rt_interned) copies;
	struct rt_map by_hash;
};

RT_MUST_CHECK struct rt_error *rt_intern(struct rt_intern_pool *pool, const void *bytes,
					 size_t size, uint32_t *number);

void rt_intern_pool_free(struct rt_intern_pool *pool);
