#include "e2e/harness/recording.h"

#include <glob.h>
#include <stdlib.h>

#include "support/files.h"
#include "trace/format.h"

__attribute__((constructor)) static void clean_environment(void)
{
	/* Meson points this at the agent, which ringtrace must find by itself. */
	unsetenv("LD_LIBRARY_PATH");
	/* No test may reach a service that happens to be installed on this host. */
	setenv("RINGTRACE_SOCKET", RT_SOURCE_ROOT "/no-service", 1);
}

const char *rt_new_trace_path(void)
{
	static int traces;
	return rt_test_path("trace-%d", ++traces);
}

const char *const *rt_record_command(const char *trace, const char *const *options,
				     const char *const *command)
{
	const char *const *record =
		rt_test_join(RT_ARGV(RT_RINGTRACE, "record", "-o", trace), options);
	return rt_test_join(rt_test_join(record, RT_ARGV("--")), command);
}

struct rt_recording rt_record(const char *const *options, const char *const *command)
{
	const char *trace = rt_new_trace_path();
	return (struct rt_recording){trace,
				     rt_test_run(rt_record_command(trace, options, command))};
}

struct rt_recording rt_record_unharmed(const char *const *options, const char *const *command)
{
	struct rt_test_result alone = rt_test_run(command);
	struct rt_recording recording = rt_record(options, command);
	cr_assert(recording.result.status == alone.status,
		  "%s ends with %d, but %d when traced:\n%s", command[0], alone.status,
		  recording.result.status, recording.result.err);
	RT_EXPECT_TEXT(recording.result.out, alone.out);
	RT_EXPECT_CONTAINS(recording.result.err, alone.err);
	return recording;
}

json_object *rt_ask(const char *command, const char *trace, const char *const *options)
{
	const char *const *question =
		rt_test_join(RT_ARGV(RT_RINGTRACE, command, trace, "--json"), options);
	return rt_test_json_parse(rt_test_output(question));
}

json_object *rt_function(json_object *report, const char *name)
{
	return rt_test_json_find(report, "functions", "name", name);
}

void rt_expect_counts(const char *trace, const char *counts)
{
	cr_assert(*counts, "the program printed no counts");
	json_object *report = rt_ask("report", trace, NULL);
	const char *reported = "";
	char *lines = rt_test_format("%s", counts);
	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		const char *name = strsep(&line, " ");
		long calls = rt_test_json_int(rt_function(report, name), "calls");
		reported = rt_test_format("%s%s %ld\n", reported, name, calls);
	}
	RT_EXPECT_TEXT(reported, counts);
}

struct rt_recording rt_expect_own_counts(const char *const *options, const char *const *command)
{
	struct rt_recording recording = rt_record(options, command);
	cr_assert(recording.result.status == 0, "%s ended with %d:\n%s", command[0],
		  recording.result.status, recording.result.err);
	rt_expect_counts(recording.trace, recording.result.out);
	rt_expect_nothing_lost(recording.trace);
	return recording;
}

void rt_expect_nothing_lost(const char *trace)
{
	json_object *info = rt_ask("info", trace, NULL);
	long lost = rt_test_json_int(info, "lost_events");
	cr_expect(lost == 0, "%ld events were lost", lost);
	cr_expect(!rt_test_json_bool(info, "cut"), "the trace is cut");
}

void rt_expect_refusal(struct rt_test_result result, int status, const char *const *words)
{
	cr_expect(result.status == status, "status %d, not %d:\n%s", result.status, status,
		  result.err);
	RT_EXPECT_TEXT(result.out, "");
	for (; *words; words++)
		RT_EXPECT_CONTAINS(result.err, *words);
}

const char *const *rt_segment_paths(const char *trace)
{
	glob_t found;
	cr_assert(glob(rt_test_format("%s/[1-9]*" RT_SEGMENT_SUFFIX, trace), 0, NULL, &found) == 0,
		  "%s has no segments", trace);
	const char *const *paths = rt_test_join((const char *const *)found.gl_pathv, NULL);
	globfree(&found);
	return paths;
}
