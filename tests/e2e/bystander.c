/* Neither the program nor those around it can tell that it is recorded, and nothing goes missing.
 */
#include <signal.h>

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

#define SCENARIO(...) RT_ARGV(rt_program("bystander.c"), __VA_ARGS__)

Test(bystander, mlockall_does_not_fill_the_ring)
{
	struct rt_recording recording = rt_record_unharmed(NULL, SCENARIO("locks_memory"));
	RT_EXPECT_TEXT(recording.result.out, "small\n");
	rt_expect_counts(recording.trace, "work 1\n");
}

Test(bystander, a_signal_to_the_group_arrives_once)
{
	struct rt_test_process *record = rt_test_start(
		rt_record_command(rt_new_trace_path(), NULL, SCENARIO("counts_signals")));
	RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
	/* Stopped, so that its copy could not merge with the first. */
	kill(rt_test_pid(record), SIGSTOP);
	kill(-rt_test_pid(record), SIGUSR1);
	RT_EXPECT_TEXT(rt_test_read_line(record), "got one");
	kill(rt_test_pid(record), SIGCONT);
	kill(rt_test_pid(record), SIGTERM);
	RT_EXPECT_TEXT(rt_test_finish(record).out, "");
}

Test(bystander, closing_stdout_ends_the_pipe)
{
	const char *const *pipeline = RT_ARGV("sh", "-c", "\"$@\" | { cat; echo closed; }", "sh");
	struct rt_test_process *shell = rt_test_start(rt_test_join(
		pipeline, rt_record_command(rt_new_trace_path(), NULL, SCENARIO("closes_output"))));
	RT_EXPECT_TEXT(rt_test_read_line(shell), "closed");
	cr_expect_eq(rt_test_finish(shell).status, 0);
}

Test(bystander, a_mistyped_command_does_not_cost_the_old_trace)
{
	struct rt_recording old = rt_record(NULL, SCENARIO("locks_memory"));
	struct rt_test_result result = rt_test_run(
		rt_record_command(old.trace, RT_ARGV("--force"), RT_ARGV("no-such-command")));
	rt_expect_refusal(result, 127, RT_ARGV("no-such-command"));
	rt_expect_counts(old.trace, "work 1\n");
}

Test(bystander, a_child_that_cannot_reach_the_collector_is_counted)
{
	struct rt_recording recording =
		rt_record_unharmed(NULL, rt_test_join(RT_ARGV("prlimit", "--nofile=64"),
						      SCENARIO("forks_without_descriptors")));
	RT_EXPECT_CONTAINS(recording.result.err, "forked processes (1) could not reach");
}

Test(bystander, a_child_that_is_spawned_without_our_variables_is_named)
{
	RT_EXPECT_CONTAINS(
		rt_record_unharmed(NULL, SCENARIO("spawns_without_environment")).result.err,
		"environment without");
}

Test(bystander, switches_of_a_deep_fiber_fit_the_format)
{
	struct rt_recording recording =
		rt_record(NULL, SCENARIO("switches_a_deep_fiber", "20000", "450"));
	rt_expect_counts(recording.trace, "descend 20000\nyield 450\n");
	rt_expect_nothing_lost(recording.trace);
}

Test(bystander, skipping_a_function_spares_the_next_at_its_address)
{
	const char *noisy = rt_compile(rt_usual_toolchain, "reloaded.c",
				       RT_ARGV("-shared", "-fPIC", "-DNAME=noisy"));
	const char *wanted = rt_compile(rt_usual_toolchain, "reloaded.c",
					RT_ARGV("-shared", "-fPIC", "-DNAME=quiet"));
	struct rt_recording recording = rt_record(
		RT_ARGV("--skip", "noisy"), SCENARIO("reloads_plugins", "2000", noisy, wanted));
	rt_expect_counts(recording.trace, "quiet 2000\n");
	rt_expect_nothing_lost(recording.trace);
}
