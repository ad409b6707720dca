/* Holds a report's splits against what a program's own clocks said. */
#pragma once

#include "e2e/harness/recording.h"

enum {
	RT_PLANTED_NS = 50000000
};

/* The number after the word `name` in what the program printed. */
int64_t rt_own_ns(const char *said, const char *name);

/* One part of a call's or a row's time, from its "split" or its "pauses". */
int64_t rt_part_ns(json_object *timed, const char *key);

/* The part is above 0, and within 10% of the range. */
void rt_expect_part(json_object *timed, const char *key, int64_t least_ns, int64_t most_ns);

/* All of `own_ns` went to `key`, within a tenth, but for what other processes took of it. */
void rt_expect_cause(json_object *timed, const char *key, int64_t own_ns);

/* For what tests/programs/waits.c plants. */
void rt_expect_native_causes(const char *trace, const char *said);
