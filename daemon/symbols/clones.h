/* Matching the clones and pieces that a compiler makes of a function: "parse.isra.0", "parse.cold".
 */
#pragma once

#include "symbols/symbol_table.h"

/* A symbol, and its name up to the first suffix of a clone. */
struct rt_stem {
	const char *name;
	size_t length;
	uint32_t unit;
	const struct rt_span *function;
};

/* Zeroed to begin with, and filled when a clone is first met. */
struct rt_clones {
	RT_VECTOR(struct rt_stem) by_stem;
};

/* Replaces a clone by the function that it was made from, or by the first of its kin if that is
 * gone. */
RT_MUST_CHECK struct rt_error *rt_clones_find_original(struct rt_clones *clones,
						       const struct rt_symbol_table *symbols,
						       const struct rt_span **function);
