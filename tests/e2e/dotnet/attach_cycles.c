/* A service under load is attached to again and again. RT_SOAK=1 makes it the full hundred. */
#include <stdlib.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

enum {
	WARM_CYCLES = 3,
	/* The runtime's thread pool and its heaps come and go as they please. */
	SPARE_MAPPINGS = 100
};

static long count_lines(pid_t pid, const char *command)
{
	return strtol(rt_test_shell("cd /proc/%d && %s | wc -l", pid, command).out, NULL, 10);
}

struct holdings {
	long threads, descriptors, mappings, own_mappings;
};

static struct holdings holdings_of(pid_t pid)
{
	return (struct holdings){
		count_lines(pid, "grep -h -v '^.NET' task/*/comm"),
		count_lines(pid, "ls -l fd | grep -v '\\.dll$'"),
		count_lines(pid, "cat maps"),
		count_lines(pid, "grep ringtrace maps"),
	};
}

static void cycle(pid_t pid, int count)
{
	for (int i = 0; i < count; i++) {
		const char *const *choices[] = {
			NULL, RT_ARGV("--only", "Service.Later*"),
			RT_ARGV("--module", "Microsoft.AspNetCore.Routing")};
		rt_test_output(rt_attach_command_for(
			pid, rt_test_path("cycle"),
			rt_test_join(RT_ARGV("--force", "--for", "50ms"), choices[i % 3])));
	}
}

Test(attach_cycles, no_request_fails_and_nothing_grows)
{
	RT_EACH_DOTNET (version) {
		const char *directory = rt_copy_program(
			rt_dotnet_compile(version, "Service", RT_ARGV("Service.cs"), NULL));
		const char *assembly = rt_test_format("%s/Service.dll", directory);
		rt_dotnet_write_config(version, assembly, "Microsoft.AspNetCore.App");
		const char *const *command = RT_ARGV(rt_dotnet_host(version), assembly);
		struct rt_test_process *service = rt_test_start(command);
		pid_t pid = rt_test_pid(service);
		struct rt_test_process *load =
			rt_test_start(rt_test_join(command, RT_ARGV(rt_test_read_line(service))));
		RT_EXPECT_TEXT(rt_test_read_line(load), "loading");

		cycle(pid, WARM_CYCLES);
		struct holdings before = holdings_of(pid);
		cycle(pid, getenv("RT_SOAK") ? 100 : 6);
		struct holdings after = holdings_of(pid);
		cr_log_info(".NET %d: %ld mappings, and %ld before", version, after.mappings,
			    before.mappings);
		cr_expect_eq(after.threads, before.threads);
		cr_expect_eq(after.descriptors, before.descriptors);
		cr_expect_eq(after.own_mappings, before.own_mappings);
		cr_expect_leq(after.mappings, before.mappings + SPARE_MAPPINGS,
			      "%ld, and %ld before", after.mappings, before.mappings);
		RT_EXPECT_TEXT(rt_test_finish(load).out, "0 wrong\n");
		rt_end_resident(service);
	}
}
