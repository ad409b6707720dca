/* What attaching to many threads takes from the kernel, and what happens when that runs out. */
#include <unistd.h>

#include "e2e/attach/attaching.h"
#include "e2e/service/recorded.h"
#include "e2e/waits/causes.h"

static long count_buffers(pid_t pid)
{
	long count = 0;
	for (const char *rest = rt_maps(pid); (rest = strstr(rest + 1, "[perf_event]"));)
		count++;
	return count;
}

/* The thread that works begins after 600 idle ones. */
static void expect_sets(const char *const *wrapper, long sets)
{
	struct rt_test_process *server = rt_start_waiting(
		rt_test_join(wrapper, RT_ARGV(rt_program("waits.c"), "serve", "600")));
	struct rt_attached attached = rt_attach(rt_test_pid(server), NULL);
	const pid_t collector = rt_test_pid(attached.ringtrace);
	cr_expect_eq(count_buffers(collector), sets * sysconf(_SC_NPROCESSORS_CONF));
	cr_expect_eq(count_buffers(rt_only_child(rt_only_child(collector))), 0);
	rt_test_send(server, "\n");
	const char *said = rt_test_read_line(server);
	rt_expect_native_causes(rt_detach(attached), said);
}

/* Each exit has the kernel visit all that do. */
Test(waits, few_attached_threads_share_a_buffer)
{
	expect_sets(RT_ARGV("env"), 3);
}

Test(waits, further_buffers_leave_a_program_its_locked_memory)
{
	expect_sets(RT_ARGV("prlimit", "--memlock=1048576", "setpriv", "--bounding-set=-ipc_lock"),
		    1);
}

Test(waits, threads_that_get_no_events_are_counted)
{
	struct rt_test_process *server =
		rt_start_waiting(RT_ARGV(rt_program("waits.c"), "serve", "98"));
	const long cpus = sysconf(_SC_NPROCESSORS_CONF);
	const char *trace = rt_new_trace_path();
	/* Three quarters of them are for the buffers, and for 59 threads. */
	rt_test_run(rt_test_join(
		RT_ARGV("prlimit", rt_test_format("--nofile=%ld", 80 * cpus)),
		rt_attach_command(trace, rt_test_pid(server), RT_ARGV("--for", "1ms"))));
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)),
			   "the waits of 41 of 100 threads are not recorded: Too many open files; "
			   "each takes a descriptor for each CPU");
}

/* Linux 6.18 never gives the user back what it charges for a second mapping. */
Test(waits, a_launch_maps_each_buffer_once)
{
	const char *script = "\"$0\" >/dev/null; grep -c perf_event /proc/$PPID/maps";
	RT_EXPECT_TEXT(
		rt_record(NULL, RT_ARGV("sh", "-c", script, rt_program("waits.c"))).result.out,
		rt_test_format("%ld\n", sysconf(_SC_NPROCESSORS_CONF)));
}
