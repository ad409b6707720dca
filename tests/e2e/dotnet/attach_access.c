/* The places in which a .NET process can be reached, and the reasons for which it cannot. */
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

static void expect_traceable(struct rt_test_process *resident, pid_t pid)
{
	for (int round = 0; round < 2; round++) {
		struct rt_attached attached = rt_attach(pid, RT_ARGV("--only", "Work.Tiny"));
		rt_order(resident, "Sum");
		RT_EXPECT_TEXT(rt_merged_paths(rt_detach(attached)), "Work.Tiny 1000\n");
	}
}

Test(attach_access, the_agents_socket_is_private_and_goes_with_the_process)
{
	RT_EACH_DOTNET (version) {
		const char *folder = rt_test_path("t%d", version);
		mkdir(folder, S_IRWXU);
		struct rt_test_process *resident = rt_start_resident_by(
			RT_ARGV("env", rt_test_format("TMPDIR=%s", folder), rt_dotnet_host(version),
				rt_resident(version)));
		expect_traceable(resident, rt_test_pid(resident));
		RT_EXPECT_TEXT(rt_test_output(RT_ARGV("find", folder, "-name", "ringtrace-*",
						      "-printf", "%y %m\\n")),
			       "s 600\n");
		rt_end_resident(resident);
		RT_EXPECT_TEXT(rt_test_output(RT_ARGV("ls", folder)), "");
	}
}

static pid_t child_of(const struct rt_test_process *parent)
{
	const char *children = rt_test_output(RT_ARGV(
		"cat", rt_test_format("/proc/%1$d/task/%1$d/children", rt_test_pid(parent))));
	return (pid_t)strtol(children, NULL, 10);
}

Test(attach_access, a_container_has_its_own_namespaces_and_cannot_see_the_agent)
{
	static const char script[] = "cd \"${1%/*}\" && mount -t tmpfs none \"$2\" && "
				     "mount -t tmpfs none /var/tmp && "
				     "TMPDIR=/var/tmp exec \"$3\" Resident.dll";
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident_by(RT_ARGV(
			"unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork",
			"--mount-proc", "sh", "-c", script, "sh", rt_resident(version),
			rt_test_format("%s/../../agent-clr", dirname(rt_test_format(RT_RINGTRACE))),
			rt_dotnet_host(version)));
		expect_traceable(resident, child_of(resident));
		rt_end_resident(resident);
	}
}

/* The runtime names its socket after a start time, which it takes here from another process. */
Test(attach_access, a_pid_namespace_needs_no_proc_of_its_own)
{
	struct rt_test_process *resident = rt_start_resident_by(
		RT_ARGV("unshare", "--map-root-user", "--pid", "--fork", "env",
			rt_test_format("TMPDIR=%s", rt_test_path(".")),
			rt_dotnet_host(RT_NEWEST_DOTNET), rt_resident(RT_NEWEST_DOTNET)));
	expect_traceable(resident, child_of(resident));
	rt_end_resident(resident);
}

static void expect_refused(struct rt_test_process *resident, const char *const *options,
			   const char *const *words)
{
	const char *trace = rt_new_trace_path();
	rt_expect_refusal(rt_test_run(rt_attach_command(trace, rt_test_pid(resident), options)), 1,
			  words);
	cr_expect(access(trace, F_OK) != 0);
}

/* `ps` gives the same reason, and nothing of ours gets into the process. */
static void expect_obstacle(int version, const char *const *variables, const char *reason)
{
	struct rt_test_process *resident = rt_start_resident_by(
		rt_test_join(rt_test_join(RT_ARGV("env"), variables),
			     RT_ARGV(rt_dotnet_host(version), rt_resident(version))));
	expect_refused(resident, NULL, RT_ARGV(reason));
	const char *pid = rt_test_format("%d", rt_test_pid(resident));
	const char *listing = rt_test_output(RT_ARGV(RT_RINGTRACE, "ps", pid));
	cr_expect(strstr(listing, " dotnet ") && strstr(listing, reason), "%s", listing);
	cr_expect(!strstr(rt_maps(rt_test_pid(resident)), "libringtrace"));
	rt_end_resident(resident);
}

Test(attach_access, diagnostics_that_are_off_are_named)
{
	RT_EACH_DOTNET (version) {
		expect_obstacle(version, RT_ARGV("DOTNET_EnableDiagnostics=0"), "switched off");
		expect_obstacle(version, RT_ARGV("DOTNET_EnableDiagnostics_IPC=0"), "switched off");
	}
}

Test(attach_access, a_runtime_that_waits_for_a_monitor_is_said_to_be_starting)
{
	struct rt_test_process *resident = rt_test_start(
		RT_ARGV("env", "DOTNET_DefaultDiagnosticPortSuspend=1",
			rt_test_format("TMPDIR=%s", rt_test_path(".")),
			rt_dotnet_host(RT_NEWEST_DOTNET), rt_resident(RT_NEWEST_DOTNET)));
	RT_EXPECT_CONTAINS(rt_test_read_line(resident), "pause during startup");
	expect_refused(resident, NULL, RT_ARGV("starting"));
}

Test(attach_access, another_profiler_is_named)
{
	const char *library = rt_test_path("libother.so");
	rt_build_library(&rt_hookless_toolchain, "idle_profiler.c", library);
	RT_EACH_DOTNET (version)
		expect_obstacle(version,
				RT_ARGV("CORECLR_ENABLE_PROFILING=1",
					"CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}",
					rt_test_format("CORECLR_PROFILER_PATH=%s", library)),
				"another profiler");
}

Test(attach_access, a_pattern_that_matches_nothing_gets_near_names)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		expect_refused(resident, RT_ARGV("--only", "Work.Tyny"),
			       RT_ARGV("'Work.Tyny'", "'Work.Tiny'"));
		expect_refused(resident, RT_ARGV("--module", "System.Consle"),
			       RT_ARGV("'System.Consle'", "System.Console"));
		expect_traceable(resident, rt_test_pid(resident));
		rt_end_resident(resident);
	}
}
