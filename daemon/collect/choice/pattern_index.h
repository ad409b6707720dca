/* Finds the patterns that match a function, in a time that exact names do not add to. */
#pragma once

#include <stdint.h>

#include "base/vector.h"
#include "proto/choice.h"

struct rt_indexed_pattern {
	struct rt_pattern pattern;
	/* The bytes before its first wildcard. */
	size_t stem;
	uint16_t place;
};

/* It borrows from the choice. rt_vector_free() releases it. */
typedef RT_VECTOR(struct rt_indexed_pattern) rt_pattern_index;

RT_MUST_CHECK struct rt_error *rt_pattern_index_make(const struct rt_choice *choice,
						     rt_pattern_index *out);

/* Places among the choice's patterns. */
struct rt_matches {
	size_t count;
	uint16_t places[RT_MAX_PATTERNS];
};

/* Those of this kind for which rt_pattern_matches_function() is true, in no order. */
void rt_pattern_index_find(const rt_pattern_index *index, enum rt_pattern_kind kind,
			   const char *function, struct rt_matches *out);
