/* `record --daemon` is `record`, into the store and within the user's limits. */
#include <signal.h>

#include "e2e/harness/tree.h"
#include "e2e/service/recorded.h"

static struct rt_test_result record(const char *const *options, const char *const *command)
{
	return rt_test_run(rt_daemon_record_command(options, command));
}

static const char *const *crowd(const char *processes, const char *calls)
{
	return rt_test_join(RT_ARGV(rt_program("lives.c"), "crowd", processes, calls), NULL);
}

Test(builds, a_command_and_its_children_are_one_trace_whose_id_is_printed)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *program = rt_copy_binary(rt_program("plain.c"), "plain");
	struct rt_test_result result =
		record(NULL, RT_ARGV("sh", "-c", "\"$0\"; \"$0\"; rm \"$0\"; exit 7", program));
	cr_expect_eq(result.status, 7);
	RT_EXPECT_TEXT(result.out, "25\n25\n");
	json_object *listed = rt_test_json_at(RT_ASK("ls"), "traces", 0);
	cr_expect_not(rt_test_json_bool(listed, "running"));
	const char *id = rt_test_json_string(listed, "id");
	RT_EXPECT_CONTAINS(result.err, rt_test_format(" in %s\n", id));
	RT_EXPECT_TEXT(rt_tree_text(id), RT_PLAIN_TREE "-- process\n" RT_PLAIN_TREE);
	json_object *info = RT_ASK("info", id);
	cr_expect_eq(rt_test_json_int(info, "exit_status"), 7);
	cr_expect_not(rt_test_json_bool(info, "cut"));
	RT_EXPECT_CONTAINS(rt_test_json_string(rt_function(RT_ASK("report", id), "square"), "file"),
			   "plain.c");
}

Test(builds, patterns_and_notices_are_those_of_record)
{
	rt_daemon_start(RT_SHORT_GRACE);
	const char *const *options = RT_ARGV("--only", "square", "--only", "shwo");
	const char *const *program = RT_ARGV(rt_program("plain.c"));
	struct rt_test_result stored = record(options, program);
	const char *here = rt_record(options, program).result.err;
	cr_expect_eq(stored.status, 125);
	RT_EXPECT_CONTAINS(here, "'shwo' matches no function");
	cr_expect(!strncmp(stored.err, here, strcspn(here, "\n") + 1), "%s", stored.err);
	RT_EXPECT_TEXT(rt_tree_text(rt_await_trace(0)), "square\nsquare\n");
}

Test(builds, a_command_that_cannot_start_leaves_no_trace)
{
	rt_daemon_start(RT_SHORT_GRACE);
	rt_expect_refusal(record(NULL, RT_ARGV("no-such-command")), 127, RT_ARGV("not found"));
	rt_expect_refusal(record(RT_ARGV("-o", "x"), RT_ARGV("true")), 125, RT_ARGV("fetch"));
	cr_expect_eq(rt_test_json_count(RT_ASK("ls"), "traces"), 0);
}

Test(builds, without_a_daemon_the_command_is_not_run)
{
	struct rt_test_daemon *daemon = rt_daemon_prepare("");
	rt_expect_refusal(record(NULL, RT_ARGV("echo", "ran")), 125, RT_ARGV(daemon->socket));
}

Test(builds, two_hundred_processes_at_once_fit_a_small_quota_and_lose_nothing)
{
	rt_daemon_start(RT_SHORT_GRACE "quota = 8M\n");
	cr_expect_eq(record(NULL, crowd("200", "2000")).status, 0);
	const char *id = rt_await_trace(0);
	rt_expect_counts(id, "leaf 400000\n");
	rt_expect_nothing_lost(id);
}

static void expect_sum(const char *id, long emitted)
{
	json_object *info = RT_ASK("info", id);
	long stored = rt_test_json_int(info, "events"),
	     lost = rt_test_json_int(info, "lost_events"),
	     expired = rt_test_json_int(info, "expired_events");
	cr_expect(stored > 0 && stored < emitted && stored + lost + expired == emitted,
		  "%ld stored, %ld lost, %ld expired", stored, lost, expired);
}

Test(builds, past_its_quota_a_recording_still_accounts_for_every_event)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "quota = 1M\n");
	struct rt_test_process *build = rt_start_waiting(rt_daemon_record_command(
		NULL, RT_ARGV(rt_program("lives.c"), "serves", "9000000")));
	rt_prompt(build);
	cr_expect_eq(rt_test_finish(build).status, 0);
	expect_sum(rt_await_trace(0), 2 + 2 * 9000000);
	cr_expect_leq(strtol(rt_test_shell("cat '%s'/2*/* | wc -c", daemon->store).out, NULL, 10),
		      1 << 20);
}

Test(builds, a_restart_under_load_loses_nothing)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE "segment_size = 64K\n");
	const char *script = "while read -r line; do echo | \"$0\" serves 200000 >/dev/null; "
			     "echo waiting; done";
	struct rt_test_process *build = rt_test_start(
		rt_daemon_record_command(NULL, RT_ARGV("sh", "-c", script, rt_program("lives.c"))));
	rt_prompt(build);
	for (const int *signal = (int[]){SIGTERM, SIGKILL, 0}; *signal; signal++) {
		rt_prompt(build);
		rt_daemon_stop(daemon, *signal);
		rt_prompt(build);
		rt_daemon_launch(daemon);
	}
	cr_expect_eq(rt_test_finish(build).status, 0);
	const char *id = rt_await_ended_trace(0);
	rt_expect_counts(id, "leaf 1000000\n");
	rt_expect_nothing_lost(id);
}

Test(builds, a_recording_ends_cleanly_if_no_daemon_returns)
{
	struct rt_test_daemon *daemon = rt_daemon_start("grace = 1s\n");
	struct rt_test_process *build = rt_start_waiting(rt_daemon_record_command(
		RT_ARGV("--ring-size", "1M"), RT_ARGV(rt_program("lives.c"), "serves", "100000")));
	rt_daemon_stop(daemon, SIGKILL);
	rt_prompt(build);
	struct rt_test_result result = rt_test_finish(build);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.err, "ringtraced was away for more than");
	rt_daemon_launch(daemon);
	RT_EXPECT_CONTAINS(RT_RUN("info", rt_await_ended_trace(0)).out, "ringtraced was away");
}

Test(builds, a_killed_collector_costs_one_recording_and_leaves_it_readable)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *const *command = rt_daemon_record_command(
		RT_ARGV("--ring-size", "64K"), RT_ARGV(rt_program("lives.c"), "serves", "200000"));
	struct rt_test_process *victim = rt_start_waiting(command);
	struct rt_test_process *other = rt_start_waiting(command);
	const char *id = rt_await_trace(0);
	rt_prompt(victim);
	while (!rt_test_json_int(RT_ASK("info", id), "events"))
		continue;
	cr_assert(!kill(rt_collector_pid(daemon, id), SIGKILL));
	rt_prompt(victim);
	rt_prompt(other);
	struct rt_test_result result = rt_test_finish(victim);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.err, "the collector was lost");
	json_object *info = RT_ASK("info", rt_await_ended_trace(0));
	cr_expect(rt_test_json_bool(info, "cut") && rt_test_json_int(info, "events") > 0);
	rt_test_finish(other);
	rt_expect_counts(rt_await_ended_trace(1), "leaf 200000\n");
}

Test(builds, a_program_that_scribbles_on_its_ring_hurts_no_other_recording)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *program = rt_program("lives.c");
	struct rt_test_process *other = rt_start_waiting(
		rt_daemon_record_command(NULL, RT_ARGV(program, "serves", "1000")));
	for (int seed = 1; seed <= 3; seed++) {
		struct rt_test_result result =
			record(NULL, RT_ARGV(program, "scribbles", rt_test_format("%d", seed)));
		cr_expect_eq(result.status, 0, "%s", result.err);
		cr_expect_not(rt_test_json_bool(RT_ASK("info", rt_await_trace(seed)), "cut"));
		rt_prompt(other);
	}
	rt_test_finish(other);
	rt_expect_counts(rt_await_trace(0), "leaf 3000\n");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(builds, removing_a_running_trace_leaves_its_command_running)
{
	rt_daemon_start(RT_SHORT_GRACE);
	struct rt_test_process *build = rt_start_waiting(
		rt_daemon_record_command(NULL, RT_ARGV(rt_program("lives.c"), "serves", "1000")));
	cr_expect_eq(RT_RUN("rm", rt_await_trace(0)).status, 0);
	rt_prompt(build);
	cr_expect_eq(rt_test_finish(build).status, 0);
	cr_expect_eq(rt_test_json_count(RT_ASK("ls"), "traces"), 0);
}

static void expect_refused(long count)
{
	cr_expect_eq(rt_test_json_int(RT_ASK("status"), "refused_processes"), count);
}

Test(builds, one_recording_too_many_is_refused_and_counted)
{
	rt_daemon_start(RT_SHORT_GRACE "max_recordings = 1\n");
	struct rt_test_process *first =
		rt_start_waiting(rt_daemon_record_command(NULL, crowd("1", "1")));
	rt_expect_refusal(record(NULL, RT_ARGV("echo", "ran")), 125, RT_ARGV("max_recordings"));
	expect_refused(1);
	rt_test_finish(first);
	RT_EXPECT_TEXT(record(NULL, RT_ARGV("echo", "ran")).out, "ran\n");
}

/* The limit has room for six processes, and another recording holds two. */
static void expect_limit_to_hold(const char *config, const char *reason)
{
	rt_daemon_start(rt_test_format(RT_SHORT_GRACE "%s\n", config));
	struct rt_test_process *other =
		rt_start_waiting(rt_daemon_record_command(NULL, crowd("1", "1")));
	rt_await_processes(2);
	struct rt_test_process *build =
		rt_start_waiting(rt_daemon_record_command(NULL, crowd("8", "10")));
	while (rt_test_json_int(RT_ASK("status"), "refused_processes") < 5)
		continue;
	struct rt_test_result result = rt_test_finish(build);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(result.err, reason);
	RT_EXPECT_CONTAINS(result.err, "processes that were refused: 5\n");
	rt_expect_counts(rt_await_trace(1), "leaf 30\n");
	expect_refused(5);
	rt_test_finish(other);
}

Test(builds, processes_past_a_users_limit_run_untraced_and_are_counted)
{
	expect_limit_to_hold("max_processes = 6", "limit on processes");
}

Test(builds, rings_past_a_users_limit_run_untraced_and_are_counted)
{
	expect_limit_to_hold("max_mapped = 192M", "mapped memory");
}
