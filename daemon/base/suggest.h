/* Finds the names nearest to one that was mistyped. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum {
	RT_MAX_SUGGESTIONS = 3
};

/* Zero it and set `typed`. It borrows all its strings. */
struct rt_suggestions {
	const char *typed;
	size_t count;
	struct rt_suggestion {
		const char *name;
		size_t distance;
	} nearest[RT_MAX_SUGGESTIONS];
};

void rt_suggestions_consider(struct rt_suggestions *suggestions, const char *name);

/* Consumes `cause`, and adds "did you mean ...?", or `otherwise` if no name was near. */
RT_NEW_ERROR struct rt_error *rt_suggestions_advise(const struct rt_suggestions *suggestions,
						    struct rt_error *cause, const char *otherwise);
