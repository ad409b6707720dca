/* Processes that start faster than the collector takes them in. */
#include <string.h>
#include <sys/stat.h>

#include "e2e/attach/attaching.h"
#include "e2e/limits/capped.h"
#include "support/files.h"

/* `wrapper` runs the recorder, which any user can. */
static const char *const *record_command(const char *const *wrapper, const char *const *options,
					 const char *const *command)
{
	const char *const *record =
		RT_ARGV(rt_copy_ringtrace(), "record", "-o", rt_test_path("open/trace"));
	cr_assert(!mkdir(rt_test_path("open"), 0) && !chmod(rt_test_path("open"), 0777));
	return rt_test_join(rt_test_join(wrapper, record),
			    rt_test_join(options, rt_test_join(RT_ARGV("--"), command)));
}

/* `prefix` runs the burst, within the recording. */
static void expect_whole_burst(const char *const *wrapper, const char *const *options,
			       const char *const *prefix, int processes, const char *program)
{
	const char *count = rt_test_format("%d", processes);
	const char *const *command = RT_ARGV(rt_copy_binary(rt_program("limits.c"), "limits"),
					     "burst", count, rt_copy_binary(program, "plain"));
	rt_test_output(record_command(wrapper, options, rt_test_join(prefix, command)));
	RT_EXPECT_TEXT(rt_notices_of(rt_test_path("open/trace")), "");
	rt_expect_counts(rt_test_path("open/trace"), rt_test_format("show %s\n", count));
}

/* If they polled for their patches at a steady rate, the collector would pass its cap on time. */
Test(limits, hundreds_of_processes_that_start_at_once_are_all_patched)
{
	expect_whole_burst(RT_ARGV("prlimit", "--cpu=15"), RT_ARGV("--module", "plain"), NULL,
			   rt_soak_count(400, 2000),
			   rt_compile(&rt_hookless_toolchain, "plain.c", NULL));
}

/* The kernel counts the descriptors on their way for each user, and lets root have any number. */
Test(limits, processes_past_the_users_limit_on_descriptors_wait_their_turn)
{
	expect_whole_burst(RT_ARGV(RT_AS("59011")), NULL,
			   RT_ARGV("sh", "-c", "ulimit -S -n 16 && exec \"$@\"", "sh"), 200,
			   rt_program("plain.c"));
}

/* Bash runs the line while the collector is stopped. */
static struct rt_test_result record_unattended(const char *const *wrapper,
					       const char *const *options, const char *line,
					       const char *program)
{
	const char *script = rt_test_format(
		"echo ready; read -r _; { %s; } >/dev/null && echo done; read -r _; :", line);
	return rt_finish_unattended(rt_test_start(
		record_command(wrapper, rt_test_join(RT_ARGV("--when-full", "drop"), options),
			       RT_ARGV("bash", "-c", script, rt_copy_binary(program, "plain")))));
}

Test(limits, a_module_that_gets_no_patches_in_time_runs_as_it_is)
{
	const char *program = rt_compile(&rt_hookless_toolchain, "plain.c", NULL);
	RT_EXPECT_CONTAINS(
		record_unattended(NULL, RT_ARGV("--module", "plain"), "\"$0\"", program).err,
		"plain' is not patched: the collector did not answer");
}

Test(limits, processes_that_may_not_wait_are_counted_and_can_still_pass_descriptors)
{
	const char *line =
		"for _ in {1..500}; do \"$0\"; done; /usr/bin/python3 -S -c "
		"'import socket; a, b = socket.socketpair(); socket.send_fds(a, [b\"x\"], [0])'";
	const char *said = record_unattended(RT_ARGV("prlimit", "--nofile=1024:", RT_AS("59012")),
					     NULL, line, rt_program("plain.c"))
				   .err;
	/* A run has ten events, and one more process is Python. */
	const long traced =
		rt_test_json_int(rt_ask("info", rt_test_path("open/trace"), NULL), "events") / 10;
	/* One may have forked in time, and made its exec too late. */
	const long unseen = 501 - traced - !!strstr(said, "by exec is not traced");
	RT_EXPECT_CONTAINS(said, rt_test_format("forked processes (%ld) could not reach", unseen));
}

Test(limits, forks_that_a_stopped_attach_misses_are_counted)
{
	struct rt_test_process *program = rt_test_start(
		RT_ARGV("prlimit", "--nofile=256:", rt_program("limits.c"), "forks", "300"));
	RT_EXPECT_TEXT(rt_test_read_line(program), "ready");
	struct rt_attached attached = rt_attach(rt_test_pid(program), RT_ARGV("--budget", "off"));
	rt_work_unattended(program, attached.ringtrace);
	cr_expect_eq(rt_test_finish(program).status, 0);
	const char *said = rt_test_finish(attached.ringtrace).out;
	const long traced = rt_test_json_int(
		rt_function(rt_ask("report", attached.trace, NULL), "leaf"), "calls");
	RT_EXPECT_CONTAINS(said,
			   rt_test_format("forked processes (%ld) could not reach", 300 - traced));
}

Test(limits, programs_that_never_greet_after_an_exec_are_counted)
{
	const char *script = "for _ in 1 2 3; do env -i \"$0\"; done; \"$0\"";
	RT_EXPECT_CONTAINS(
		rt_record(NULL, RT_ARGV("bash", "-c", script, rt_program("plain.c"))).result.err,
		"in all, 3 processes are not traced");
}
