/* Each call's time is put down to running, blocking or preemption, however it was recorded. */
#include <signal.h>

#include "e2e/attach/attaching.h"
#include "e2e/service/recorded.h"
#include "e2e/waits/causes.h"
#include "support/files.h"

static const char *program(void)
{
	return rt_program("waits.c");
}

static const char *deny_perf(void)
{
	return rt_compile(&rt_hookless_toolchain, "deny_perf.c", NULL);
}

static json_object *row_of(const char *trace, const char *name)
{
	return rt_function(rt_ask("report", trace, NULL), name);
}

/* Has a server do its planted calls once, and gives what it says of them. */
static const char *order(struct rt_test_process *server)
{
	rt_test_send(server, "\n");
	const char *said = rt_test_read_line(server);
	RT_EXPECT_TEXT(rt_test_read_line(server), "waiting");
	return said;
}

static int64_t lost_switches(const char *trace)
{
	return rt_test_json_int(rt_test_json_field(rt_ask("info", trace, NULL), "switches"),
				"lost");
}

static void expect_no_split(const char *trace, const char *reason)
{
	cr_expect_null(rt_test_json_field(row_of(trace, "sleeping"), "split"));
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)), reason);
	json_object *switches = rt_test_json_field(rt_ask("info", trace, NULL), "switches");
	cr_expect_not(rt_test_json_bool(switches, "recorded"));
	RT_EXPECT_CONTAINS(rt_test_json_string(switches, "why_not"), reason);
}

Test(waits, planted_calls_get_their_causes_in_every_mode)
{
	const char *const *const modes[] = {NULL, RT_ARGV("--fast"),
					    RT_ARGV("--clock", "monotonic"),
					    RT_ARGV("--when", "planted>1ms")};
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		struct rt_recording made = rt_record(modes[i], RT_ARGV("env", program()));
		rt_expect_native_causes(made.trace, made.result.out);
	}
}

Test(waits, the_programs_before_and_after_an_exec_each_have_their_own)
{
	struct rt_recording made = rt_record(NULL, RT_ARGV(program(), "again"));
	rt_expect_native_causes(made.trace, made.result.out);
	cr_expect_geq(rt_part_ns(row_of(made.trace, "working"), "on_cpu_ns"),
		      RT_PLANTED_NS * 9 / 20);
}

Test(waits, every_reader_names_the_cause)
{
	struct rt_recording made = rt_record(NULL, RT_ARGV(program()));
	int64_t own_ns = rt_own_ns(made.result.out, "sleeping");
	rt_expect_cause(
		rt_test_json_at(rt_ask("slow", made.trace, RT_ARGV("sleeping")), "slowest", 0),
		"blocked_ns", own_ns);
	rt_expect_cause(
		rt_test_json_find(rt_ask("replay", made.trace, NULL), "calls", "name", "sleeping"),
		"blocked_ns", own_ns);
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "slow", made.trace, "sleeping")),
			   "blocked or waking for ");
	for (const char *const *command = RT_ARGV("report", "replay"); *command; command++)
		RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, *command, made.trace,
							  "--only", "sleeping")),
				   "blocked or waking ");
}

Test(waits, a_rival_for_the_cpu_shows_as_preemption)
{
	json_object *row =
		row_of(rt_record(NULL, RT_ARGV(program(), "crowd", "1")).trace, "crowded");
	cr_expect_geq(rt_part_ns(row, "preempted_ns"), RT_PLANTED_NS * 9 / 10);
	cr_expect_leq(rt_part_ns(row, "blocked_ns"), RT_PLANTED_NS / 10);
}

Test(waits, diff_passes_a_run_that_was_only_crowded)
{
	const char *calm = rt_record(NULL, RT_ARGV(program(), "crowd", "0")).trace;
	const char *busy = rt_record(NULL, RT_ARGV(program(), "crowd", "4")).trace;
	json_object *diff = rt_ask("diff", calm, RT_ARGV(busy, "--only", "working"));
	json_object *new = rt_test_json_field(rt_function(diff, "working"), "new");
	json_object *row = row_of(busy, "working");
	cr_expect(rt_test_json_bool(diff, "omits_preempted"));
	cr_expect_gt(rt_part_ns(row, "preempted_ns"), 0);
	cr_expect_lt(labs(rt_test_json_int(new, "total_ns") + rt_part_ns(row, "preempted_ns") -
			  rt_test_json_int(row, "total_ns")),
		     1000);
}

Test(waits, diff_passes_sleeps_that_only_woke_late)
{
	const char *calm = rt_record(NULL, RT_ARGV(program(), "doze", "0")).trace;
	const char *busy = rt_record(NULL, RT_ARGV(program(), "doze", "1")).trace;
	json_object *diff = rt_ask("diff", calm, RT_ARGV(busy, "--only=dozing", "--fail-on=50%"));
	cr_expect_str_neq(rt_test_json_string(rt_function(diff, "dozing"), "verdict"), "slower");
}

Test(waits, an_attached_process_has_them_on_old_and_new_threads)
{
	struct rt_test_process *server = rt_start_waiting(RT_ARGV(program(), "serve"));
	struct rt_attached attached = rt_attach(rt_test_pid(server), NULL);
	const char *said = order(server);
	rt_expect_native_causes(rt_detach(attached), said);
}

Test(waits, a_thread_that_moves_while_its_events_are_opened_is_not_taken_to_wait)
{
	struct rt_test_process *mover = rt_start_waiting(RT_ARGV(program(), "migrate"));
	const pid_t pid = rt_test_pid(mover);
	struct rt_attached attached =
		rt_attach_behind(rt_meddling(rt_test_format("MOVE=%d", pid)), pid, NULL);
	rt_test_finish(mover);
	cr_expect_geq(rt_part_ns(row_of(rt_await_detach(attached), "working"), "on_cpu_ns"),
		      RT_PLANTED_NS * 9 / 20);
}

Test(waits, cpus_that_are_not_plugged_in_get_small_buffers)
{
	const char *online = rt_test_path("online"), *trace = rt_new_trace_path();
	rt_test_write_text(online, "0\n");
	const char *script =
		"\"$0\"; awk '/perf_event/ { on = 1 } on && /^Size/ { print $2; on = 0 }' "
		"/proc/$PPID/smaps | sort -nu";
	const char *said = rt_test_output(rt_test_join(
		RT_ARGV("unshare", "--mount", "sh", "-c",
			"mount --bind \"$0\" /sys/devices/system/cpu/online && exec \"$@\"",
			online),
		rt_record_command(trace, NULL, RT_ARGV("sh", "-c", script, program()))));
	RT_EXPECT_TEXT(strchr(said, '\n'), "\n20\n260\n");
	rt_expect_native_causes(trace, said);
}

/* A service's are recorded once the collector has had time to take them. */
static void await_switches(const char *id)
{
	while (!rt_test_json_bool(rt_test_json_field(RT_ASK("info", id), "switches"), "recorded"))
		continue;
}

Test(waits, they_reach_the_daemon_from_a_command_an_attach_and_a_service)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *said = rt_test_output(rt_daemon_record_command(NULL, RT_ARGV(program())));
	rt_expect_native_causes(rt_await_ended_trace(0), said);

	/* With more threads than the soft limit has descriptors for. */
	struct rt_test_process *server = rt_start_waiting(RT_ARGV(program(), "serve", "40"));
	rt_test_output(RT_ARGV("prlimit", "--nofile=40:", RT_RINGTRACE, "attach", "--daemon",
			       rt_test_format("%d", rt_test_pid(server))));
	said = order(server);
	rt_test_finish(server);
	rt_expect_native_causes(rt_await_ended_trace(1), said);

	server = rt_start_waiting(rt_service_command(RT_ARGV("env", program(), "serve")));
	await_switches(rt_await_trace(2));
	said = order(server);
	rt_test_finish(server);
	rt_expect_native_causes(rt_await_ended_trace(2), said);
	rt_daemon_stop(daemon, SIGTERM);
}

/* As does the command of a unit's ExecReload=. */
Test(waits, the_end_of_a_process_with_events_of_its_own_takes_nothing_from_the_others)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *script = "RINGTRACE_SETTINGS=$(echo \"$RINGTRACE_SETTINGS\" | "
			     "sed s/switches=0/switches=1/) sleep 0.1; sleep 0.1";
	struct rt_test_process *server =
		rt_start_waiting(rt_service_command(RT_ARGV(program(), "run", script)));
	await_switches(rt_await_trace(0));
	rt_prompt(server);
	rt_test_finish(server);
	cr_expect_eq(rt_part_ns(row_of(rt_await_ended_trace(0), "running"), "unknown_ns"), 0);
	rt_daemon_stop(daemon, SIGTERM);
}

Test(waits, a_service_is_not_killed_by_its_filter)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	rt_test_output(
		rt_test_join(RT_ARGV(deny_perf(), "kill"), rt_service_command(RT_ARGV(program()))));
	expect_no_split(rt_await_ended_trace(0), "SystemCallFilter=");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(waits, without_them_the_split_is_null_and_info_says_why)
{
	const char *trace = rt_new_trace_path();
	rt_test_output(rt_test_join(RT_ARGV(deny_perf(), "deny"),
				    rt_record_command(trace, NULL, RT_ARGV(program()))));
	expect_no_split(trace, "kernel.perf_event_paranoid");
	expect_no_split(rt_record(RT_ARGV("--no-waits"), RT_ARGV(program())).trace, "--no-waits");
	expect_no_split(rt_record(RT_ARGV("--summary"), RT_ARGV(program())).trace, "--summary");
}

Test(waits, the_program_gets_no_descriptor_and_no_locked_memory)
{
	rt_record_unharmed(NULL,
			   RT_ARGV("sh", "-c",
				   "ls /proc/self/fd; grep -e VmPin -e VmLck /proc/$$/status; "
				   "grep -c perf_event /proc/$$/maps; ulimit -a"));
}

Test(waits, lost_switches_are_counted_and_leave_the_split_unknown)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *recorder = rt_start_waiting(
		rt_record_command(trace, NULL, RT_ARGV(program(), "flood", "10000")));
	rt_test_suspend(recorder);
	rt_prompt(recorder);
	kill(rt_test_pid(recorder), SIGCONT);
	while (!lost_switches(trace))
		continue;
	rt_prompt(recorder);
	rt_test_finish(recorder);
	cr_expect_gt(lost_switches(trace), 10000);
	cr_expect_gt(rt_part_ns(row_of(trace, "switching"), "unknown_ns"), 0);
	cr_expect_null(rt_test_json_field(row_of(trace, "sleeping"), "split"));
	cr_expect_eq(rt_part_ns(row_of(trace, "working"), "unknown_ns"), 0);
}

Test(waits, a_full_ring_is_not_the_programs_blocking)
{
	const char *trace =
		rt_record(RT_TINY_RING, RT_ARGV("sh", "-c", "echo | \"$0\" call 50000", program()))
			.trace;
	json_object *call = rt_test_json_find(rt_ask("replay", trace, RT_ARGV("--only", "calling")),
					      "calls", "name", "calling");
	cr_expect_lt(rt_part_ns(call, "blocked_ns"), rt_test_json_int(call, "duration_ns") / 10,
		     "%s", json_object_to_json_string(call));
}

Test(waits, five_thousand_threads_each_have_theirs)
{
	const char *trace = rt_record(NULL, RT_ARGV(program(), "throng", "5000")).trace;
	json_object *row = row_of(trace, "napping");
	cr_expect_eq(rt_test_json_int(row, "calls"), 5000);
	/* They can keep the collector from a CPU for longer than its buffers last. */
	cr_expect(lost_switches(trace) || !rt_part_ns(row, "unknown_ns"));
	cr_expect_geq(rt_part_ns(row, "blocked_ns") + rt_part_ns(row, "unknown_ns"),
		      5000L * 1000000);
}
