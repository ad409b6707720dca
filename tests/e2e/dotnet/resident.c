#include "e2e/dotnet/resident.h"

#include <signal.h>

#include "support/files.h"

const char *rt_resident(int version)
{
	const char *directory = rt_copy_program(
		rt_dotnet_compile(version, "Resident", RT_ARGV("Resident.cs"), NULL));
	rt_test_output(RT_ARGV("cp", rt_hello(version), directory));
	return rt_test_format("%s/Resident.dll", directory);
}

struct rt_test_process *rt_start_resident_by(const char *const *command)
{
	struct rt_test_process *resident = rt_test_start(command);
	RT_EXPECT_TEXT(rt_order(resident, "Ready"), "ready");
	return resident;
}

struct rt_test_process *rt_start_resident(int version)
{
	return rt_start_resident_by(RT_ARGV(rt_dotnet_host(version), rt_resident(version)));
}

const char *rt_order(struct rt_test_process *resident, const char *method)
{
	rt_test_send(resident, rt_test_format("%s\n", method));
	return rt_test_read_line(resident);
}

void rt_end_resident(struct rt_test_process *resident)
{
	struct rt_test_result result = rt_test_finish(resident);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_TEXT(result.err, "");
}

const char *const *rt_attach_command_for(pid_t pid, const char *trace, const char *const *options)
{
	return rt_test_join(RT_ARGV(RT_RINGTRACE, "attach", rt_test_format("%d", pid), "-o", trace),
			    options);
}

struct rt_attached rt_attach_to(pid_t pid, const char *const *options)
{
	struct rt_attached attached = {.trace = rt_new_trace_path()};
	attached.ringtrace =
		rt_test_start(rt_test_join(RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh"),
					   rt_attach_command_for(pid, attached.trace, options)));
	const char *line = rt_test_read_line(attached.ringtrace);
	cr_assert(strstr(line, "attached to 1 process"), "%s", line);
	return attached;
}

const char *rt_detach_from(struct rt_attached attached)
{
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	struct rt_test_result result = rt_test_finish(attached.ringtrace);
	cr_assert_eq(result.status, 0, "%s", result.out);
	return attached.trace;
}
