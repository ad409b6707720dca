/* Chooses a function for `slow` when the user has named none. */
#pragma once

#include "analyze/selection.h"

enum {
	RT_MOST_STANDOUTS = 3
};

/*
 * The functions whose longest call is many times their usual one, by how long that call is. So of
 * the functions that one slow call passed through, the outermost comes first, and stands for the
 * rest. A list that is shorter ends with 0.
 */
RT_MUST_CHECK struct rt_error *rt_standouts_find(struct rt_selection *selection,
						 uint32_t out[static RT_MOST_STANDOUTS]);
