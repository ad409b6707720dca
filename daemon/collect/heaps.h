/* How malloc is set up in a program that may collect. */
#pragma once

#include <malloc.h>

/* For a main. malloc_trim() leaves the end of a thread's heap, which could grow to 64 MiB. */
static inline void rt_bound_spare_heaps(void)
{
	enum {
		MOST_SPARE_BYTES = 512 << 10,
		LEAST_MAPPED_BYTES = 4 << 20
	};
	mallopt(M_TRIM_THRESHOLD, MOST_SPARE_BYTES);
	mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
}
