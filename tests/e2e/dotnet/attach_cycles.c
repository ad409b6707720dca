/* A service under load is attached to again and again. RT_SOAK=1 makes it the full hundred. */
#include <stdlib.h>
#include <time.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

enum {
	WARM_CYCLES = 3,
	/* The runtime's diagnostic port, and the profiler's own. */
	LASTING_SOCKETS = 2,
	PATIENCE_S = 20,
	/* For the runtime's thread pool, its heaps, and the code that it compiles. */
	SPARE_MAPPINGS = 200
};

static long count_mappings(pid_t pid)
{
	return strtol(rt_test_shell("wc -l </proc/%d/maps", pid).out, NULL, 10);
}

/* Without the runtime's own threads, pipes and assemblies, and the load's connections. */
static const char *holdings_of(pid_t pid)
{
	return rt_test_shell("cd /proc/%d && { grep -h -v '^.NET' task/*/comm;"
			     " grep -o 'libringtrace.*\\|memfd:ringtrace.*' maps;"
			     " readlink fd/* | grep -v '\\.dll$\\|^pipe:' |"
			     " grep -v -F \"$(awk '{print \"[\" $10 \"]\"}' net/tcp)\"; } | sort",
			     pid)
		.out;
}

static int count_sockets(const char *holdings)
{
	int count = 0;
	for (const char *at = holdings; (at = strstr(at, "socket:")); at++)
		count++;
	return count;
}

/*
 * The service may close its end of a connection after ringtrace has exited, and net/tcp lacks one
 * of the load's that opens or closes meanwhile.
 */
static const char *lasting_holdings_of(pid_t pid)
{
	for (time_t began = time(NULL);;) {
		const char *holdings = holdings_of(pid);
		if (count_sockets(holdings) == LASTING_SOCKETS)
			return holdings;
		cr_assert_lt(time(NULL) - began, PATIENCE_S, "%s", holdings);
	}
}

static void cycle(pid_t pid, int count)
{
	for (int i = 0; i < count; i++) {
		const char *const *choices[] = {
			NULL, RT_ARGV("--only", "Service.Later*"),
			RT_ARGV("--module", "Microsoft.AspNetCore.Routing")};
		rt_test_output(rt_attach_command(
			rt_test_path("cycle"), pid,
			rt_test_join(RT_ARGV("--force", "--for", "50ms"), choices[i % 3])));
	}
}

Test(attach_cycles, no_request_fails_and_nothing_grows)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_web_service(version);
		struct rt_test_process *service = rt_test_start(command);
		pid_t pid = rt_test_pid(service);
		struct rt_test_process *load =
			rt_test_start(rt_test_join(command, RT_ARGV(rt_test_read_line(service))));
		RT_EXPECT_TEXT(rt_test_read_line(load), "loading");

		cycle(pid, WARM_CYCLES);
		const char *holdings = lasting_holdings_of(pid);
		RT_EXPECT_CONTAINS(holdings, "\nringtrace\n");
		long before = count_mappings(pid);
		cycle(pid, rt_soak_count(6, 100));
		RT_EXPECT_TEXT(lasting_holdings_of(pid), holdings);
		long after = count_mappings(pid);
		cr_log_info(".NET %d: %ld mappings, and %ld before", version, after, before);
		cr_expect_leq(after, before + SPARE_MAPPINGS, "%ld, and %ld before", after, before);
		RT_EXPECT_TEXT(rt_test_finish(load).out, "0 wrong\n");
		rt_end_resident(service);
	}
}
