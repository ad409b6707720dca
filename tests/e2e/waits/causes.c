#include "e2e/waits/causes.h"

#include <stdlib.h>

int64_t rt_own_ns(const char *said, const char *name)
{
	const char *found = strstr(said, name);
	cr_assert(found, "no %s in %s", name, said);
	return strtoll(found + strlen(name), NULL, 10);
}

int64_t rt_part_ns(json_object *timed, const char *key)
{
	bool is_pause = strstr("gc_ns jit_ns lock_ns", key);
	return rt_test_json_int(rt_test_json_field(timed, is_pause ? "pauses" : "split"), key);
}

void rt_expect_part(json_object *timed, const char *key, int64_t least_ns, int64_t most_ns)
{
	int64_t ns = rt_part_ns(timed, key);
	cr_expect(ns >= least_ns * 9 / 10 && ns <= most_ns * 11 / 10 && ns > 0,
		  "%s should be %ld to %ld in %s", key, least_ns, most_ns,
		  json_object_to_json_string(timed));
}

void rt_expect_cause(json_object *timed, const char *key, int64_t own_ns)
{
	rt_expect_part(timed, key, own_ns - rt_part_ns(timed, "preempted_ns"), own_ns);
}

void rt_expect_native_causes(const char *trace, const char *said)
{
	static const char *const causes[][2] = {
		{"spinning", "on_cpu_ns"}, {"sleeping", "blocked_ns"}, {"locking", "blocked_ns"}};
	json_object *report = rt_ask("report", trace, NULL);
	for (size_t i = 0; i < sizeof(causes) / sizeof(*causes); i++) {
		json_object *row = rt_function(report, causes[i][0]);
		rt_expect_cause(row, causes[i][1], rt_own_ns(said, causes[i][0]));
		cr_expect_geq(rt_part_ns(row, causes[i][1]), RT_PLANTED_NS * 9 / 10, "%s",
			      json_object_to_json_string(row));
		cr_expect_eq(rt_part_ns(row, "unknown_ns"), 0);
		cr_expect_null(rt_test_json_field(row, "pauses"));
	}
}
