/* Growable arrays. A zeroed one is empty; free(vector.items) or rt_vector_free() releases it. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

#define RT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define RT_VECTOR(type)                  \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
	}

typedef RT_VECTOR(const char *) rt_texts;
typedef RT_VECTOR(uint64_t) rt_numbers;

/* Makes room for `wanted` items in all. New room is not initialized. */
#define RT_VECTOR_RESERVE(vector, wanted)                                                  \
	((wanted) <= (vector)->capacity                                                    \
		 ? NULL                                                                    \
		 : rt_vector_grow((void *)&(vector)->items, &(vector)->capacity, (wanted), \
				  sizeof(__typeof__(*(vector)->items))))

/* Appends an item, and gives an error or NULL. */
#define RT_VECTOR_PUSH(vector, ...)                                                              \
	({                                                                                       \
		struct rt_error *rt_push_error = RT_VECTOR_RESERVE(vector, (vector)->count + 1); \
		if (!rt_push_error)                                                              \
			(vector)->items[(vector)->count++] = (__VA_ARGS__);                      \
		rt_push_error;                                                                   \
	})

/* Takes out so many items, at least one, from `place` on. The rest keep their order. */
#define RT_VECTOR_REMOVE(vector, place, number)                                               \
	({                                                                                    \
		const size_t rt_place = (place), rt_number = (number);                        \
		(vector)->count -= rt_number;                                                 \
		memmove((void *)((vector)->items + rt_place),                                 \
			(void *)((vector)->items + rt_place + rt_number),                     \
			((vector)->count - rt_place) * sizeof(__typeof__(*(vector)->items))); \
	})

/* Declares `item` as a pointer to each item in turn. */
#define RT_VECTOR_EACH(item, vector)                                 \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

/* In sorted items, the first `index` for which `is_before` is false, or `count` if none is. */
#define RT_BISECT(index, count, is_before)                               \
	({                                                               \
		size_t rt_low = 0;                                       \
		for (size_t rt_high = (count); rt_low < rt_high;) {      \
			size_t(index) = rt_low + (rt_high - rt_low) / 2; \
			if (is_before)                                   \
				rt_low = (index) + 1;                    \
			else                                             \
				rt_high = (index);                       \
		}                                                        \
		rt_low;                                                  \
	})

/* `items` is the address of the array's pointer. On failure the array is as it was. */
RT_MUST_CHECK struct rt_error *rt_vector_grow(void *items, size_t *capacity, size_t wanted,
					      size_t item_size);

/* Frees the items of any RT_VECTOR and empties it. Fits RT_CLEANUP. */
void rt_vector_free(void *vector);
