#include "e2e/fast/untimed.h"

long rt_untimed_calls(json_object *row)
{
	return json_object_get_int64(json_object_object_get(row, "untimed_calls"));
}

const char *rt_record_untimed(const char *const *options, const char *const *command,
			      const char *function)
{
	for (int tries = 1;; tries++) {
		struct rt_recording recording = rt_record(rt_test_join(RT_FAST, options), command);
		cr_assert_eq(recording.result.status, 0, "%s", recording.result.err);
		json_object *report = rt_ask("report", recording.trace, NULL);
		cr_assert_eq(rt_test_json_int(report, "lost_events"), 0);
		if (rt_untimed_calls(rt_function(report, function)))
			return recording.trace;
		cr_assert_lt(tries, RT_MOST_TRIES, "every call of %s was timed", function);
	}
}

const char *const *rt_tiny_scenario(const struct rt_toolchain *toolchain, const char *scenario)
{
	return rt_test_join(RT_ARGV(rt_compile(toolchain, "tiny.cpp", NULL), scenario), NULL);
}
