/* Ordering, for comparison functions. */
#pragma once

#include <stdlib.h>

/* -1, 0 or 1. Chain them with `?:`. */
#define RT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* qsort_r, for an RT_VECTOR that may be empty. */
#define RT_VECTOR_SORT(vector, compare, context)                                               \
	((vector)->count ? qsort_r((vector)->items, (vector)->count, sizeof(*(vector)->items), \
				   compare, (void *)(context))                                 \
			 : (void)0)
