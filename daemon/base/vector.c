#include "base/vector.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct rt_error *rt_vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown_capacity = MAX(wanted, MAX(*capacity * 2, 8));
	void *old;
	memcpy((void *)&old, items, sizeof(old));
	void *grown = reallocarray(old, grown_capacity, item_size);
	if (!grown)
		return rt_error_no_memory();
	memcpy(items, (void *)&grown, sizeof(grown));
	*capacity = grown_capacity;
	return NULL;
}

void rt_vector_free(void *vector)
{
	RT_VECTOR(char) any;
	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}
