/* Which of the user's patterns have matched, and what to say of the others. For any thread. */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "proto/pattern_index.h"
#include "trace/read/intern.h"

enum {
	RT_TRIGGER_PATIENCE_S = 10
};

/* To explain a pattern takes a search of all the names, so after ten the rest are only counted. */
static inline bool rt_should_count_the_rest(size_t explained, size_t left)
{
	return explained == 10 && left > 1;
}

/* A zeroed one can be begun or freed. */
struct rt_outcomes {
	const struct rt_choice *choice;
	pthread_mutex_t lock;
	bool matched[RT_MAX_PATTERNS];
	struct rt_kind_outcome {
		size_t patterns, unmatched;
		/* The names that they were held against, until all have matched. */
		struct rt_intern_pool offered;
	} kinds[UCHAR_MAX + 1];
	/* How far rt_outcomes_next_idle_trigger() has come. */
	size_t next_trigger, idle_triggers;
};

/* Borrows the choice, whose triggers are its first patterns. */
void rt_outcomes_begin(struct rt_outcomes *outcomes, const struct rt_choice *choice);
void rt_outcomes_free(struct rt_outcomes *outcomes);

/* `name` was held against the patterns of this kind. */
void rt_outcomes_note(struct rt_outcomes *outcomes, enum rt_pattern_kind kind,
		      const struct rt_matches *matches, const char *name);

/* As the functions of chooser.h with these names. */
struct rt_error *rt_outcomes_next_idle_trigger(struct rt_outcomes *outcomes);
struct rt_error *rt_outcomes_next_unmatched(const struct rt_outcomes *outcomes, size_t *next);
bool rt_outcomes_has_failed(const struct rt_outcomes *outcomes);
