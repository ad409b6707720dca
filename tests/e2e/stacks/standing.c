#include "e2e/stacks/standing.h"

#include <glob.h>
#include <sched.h>
#include <stdio.h>

struct rt_standing rt_await_ready(struct rt_test_process *process)
{
	struct rt_standing standing = {process, rt_test_pid(process), "\n"};
	for (const char *line; strcmp(line = rt_test_read_line(process), "ready") != 0;)
		standing.said = rt_test_format("%s%s\n", standing.said, line);
	return standing;
}

static bool is_running(const char *stat_path, const char *name)
{
	char text[64] = "";
	FILE *file = fopen(stat_path, "r");
	if (!file)
		return false;
	bool is_read = fgets(text, sizeof(text), file);
	fclose(file);
	return is_read && strstr(text, ") R") && (!name || strstr(text, name));
}

void rt_await_stillness(pid_t pid, const char *name)
{
	glob_t found;
	cr_assert_eq(glob(rt_test_format("/proc/%d/task/*/stat", pid), 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		while (is_running(found.gl_pathv[i], name))
			sched_yield();
	}
	globfree(&found);
}

struct rt_test_result rt_run_stacks(pid_t pid, const char *const *options)
{
	return rt_test_run(
		rt_test_join(RT_ARGV(RT_RINGTRACE, "stacks", rt_test_format("%d", pid)), options));
}

json_object *rt_stacks_of(pid_t pid)
{
	struct rt_test_result result = rt_run_stacks(pid, RT_ARGV("--json"));
	cr_assert(result.status == 0 && !*result.err, "status %d: %s", result.status, result.err);
	return rt_test_json_parse(result.out);
}

const char *rt_place_of(json_object *frame)
{
	if (rt_test_json_field(frame, "line"))
		return rt_test_format("%s:%d", basename(rt_test_json_string(frame, "file")),
				      (int)rt_test_json_int(frame, "line"));
	if (rt_test_json_field(frame, "il_offset"))
		return rt_test_format("IL_%d", (int)rt_test_json_int(frame, "il_offset"));
	return "?";
}
