#include "e2e/service/recorded.h"

#include <time.h>

enum {
	PATIENCE_SECONDS = 60
};

const char *const *rt_daemon_record_command(const char *const *options, const char *const *command)
{
	return rt_test_join(rt_test_join(RT_ARGV(RT_RINGTRACE, "record", "--daemon"), options),
			    rt_test_join(RT_ARGV("--"), command));
}

const char *const *rt_service_command(const char *const *command)
{
	const char *script = "set -a; eval \"$(\"$0\" env)\"; exec \"$@\"";
	return rt_test_join(RT_ARGV("sh", "-c", script, RT_RINGTRACE), command);
}

struct rt_test_process *rt_start_waiting(const char *const *command)
{
	struct rt_test_process *process = rt_test_start(command);
	RT_EXPECT_TEXT(rt_test_read_line(process), "waiting");
	return process;
}

void rt_prompt(struct rt_test_process *process)
{
	rt_test_send(process, "go\n");
	RT_EXPECT_TEXT(rt_test_read_line(process), "waiting");
}

static const char *await_trace(size_t place, bool must_have_ended)
{
	for (time_t began = time(NULL);;) {
		json_object *listed = RT_ASK("ls");
		json_object *trace = place < rt_test_json_count(listed, "traces")
					     ? rt_test_json_at(listed, "traces", place)
					     : NULL;
		if (trace && !(must_have_ended && rt_test_json_bool(trace, "running")))
			return rt_test_json_string(trace, "id");
		cr_assert_lt(time(NULL) - began, PATIENCE_SECONDS, "no trace %zu", place);
	}
}

const char *rt_await_trace(size_t place)
{
	return await_trace(place, false);
}

const char *rt_await_ended_trace(size_t place)
{
	return await_trace(place, true);
}

json_object *rt_await_processes(long count)
{
	for (time_t began = time(NULL);;) {
		json_object *status = RT_ASK("status");
		long processes = 0;
		RT_JSON_EACH (recording, status, "recordings")
			processes += rt_test_json_int(recording, "processes");
		if (processes == count)
			return status;
		cr_assert_lt(time(NULL) - began, PATIENCE_SECONDS, "not %ld processes", count);
	}
}

pid_t rt_collector_pid(const struct rt_test_daemon *daemon, const char *id)
{
	pid_t parent = rt_test_pid(daemon->process);
	const char *found = rt_test_shell("for child in $(cat /proc/%d/task/%d/children); do "
					  "grep -q %s /proc/$child/cmdline && echo $child; done",
					  parent, parent, id)
				    .out;
	cr_assert(*found, "%s has no collector", id);
	return (pid_t)strtol(found, NULL, 10);
}
