/* Patching a running process, and leaving its code as it was. */
#include <signal.h>

#include "e2e/harness/tree.h"
#include "e2e/patching/code.h"
#include "e2e/service/daemon.h"

static struct rt_test_process *start(const char *source)
{
	return rt_start_service(NULL, rt_hookless(source, RT_ARGV("-fno-optimize-sibling-calls")));
}

static void expect_original_code(struct rt_test_process *service)
{
	cr_expect_eq(rt_changed_code_bytes(rt_test_pid(service)), 0);
}

Test(attach, calls_under_way_are_the_roots_and_each_attach_has_its_own_choice)
{
	struct rt_test_process *service = start("service.c");
	const pid_t pid = rt_test_pid(service);
	rt_tell_service(service, "deny_write_execute");
	struct rt_attached attached = rt_attach(pid, RT_ARGV("--only", "pear"));
	cr_expect_gt(rt_changed_code_bytes(pid), 0);
	rt_tell_service(service, "work 3");
	RT_EXPECT_TEXT(rt_merged_paths(rt_detach(attached)), "pear 3\n");
	expect_original_code(service);
	const char *footprint = rt_footprint(pid);

	attached = rt_attach(pid, NULL);
	rt_tell_service(service, "work 1");
	rt_tell_service(service, "jump");
	RT_EXPECT_TEXT(rt_tree_text(rt_detach(attached)), "main (inherited, unfinished)\n"
							  "  serve (inherited, unfinished)\n"
							  "    work\n"
							  "      apple\n"
							  "      pear\n"
							  "    jump\n"
							  "      inner (unwound)\n"
							  "      after\n");
	expect_original_code(service);
	RT_EXPECT_TEXT(rt_footprint(pid), footprint);
	rt_expect_clean_end(service, "");
}

Test(attach, a_later_library_and_a_forked_child_are_patched_and_put_back)
{
	struct rt_test_process *service = start("service.c");
	struct rt_attached attached = {.trace = rt_new_trace_path()};
	attached.ringtrace =
		rt_test_start(rt_test_join(RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh"),
					   rt_attach_command(attached.trace, rt_test_pid(service),
							     RT_ARGV("--module", "libmelon.so"))));
	RT_EXPECT_CONTAINS(rt_test_read_line(attached.ringtrace), "matches no library yet");
	RT_EXPECT_CONTAINS(rt_test_read_line(attached.ringtrace), "attached to");
	const char *load = rt_test_format("load %s", rt_hookless_plugin("melon"));
	rt_tell_service(service, load);
	rt_tell_service(service, "hand_over");
	rt_tell_service(service, load);
	const pid_t heir = (pid_t)strtol(rt_tell_service(service, "pid"), NULL, 10);
	rt_expect_counts(rt_detach(attached), "plugin_loaded 1\nmelon 2\nin_child 1\n");
	expect_original_code(service);
	cr_expect_eq(rt_changed_code_bytes(heir), 0);
	rt_tell_service(service, load);
	rt_expect_clean_end(service, "");
}

Test(attach, code_that_a_signal_interrupted_goes_on_from_any_instruction)
{
	struct rt_test_process *service = start("parked.c");
	rt_tell_service(service, "park");
	struct rt_attached attached = rt_attach(rt_test_pid(service), RT_ARGV("--only", "subject"));
	rt_tell_service(service, "release");
	rt_tell_service(service, "park");
	const char *trace = rt_detach(attached);
	rt_tell_service(service, "release");
	cr_expect_geq(
		rt_test_json_int(rt_function(rt_ask("report", trace, NULL), "subject"), "calls"),
		120);
	expect_original_code(service);
	rt_expect_clean_end(service, "");
}

static struct rt_test_result attach_briefly(const char *const *wrapper,
					    struct rt_test_process *service)
{
	return rt_test_run(
		rt_test_join(wrapper, rt_attach_command(rt_new_trace_path(), rt_test_pid(service),
							RT_ARGV("--for", "1ms"))));
}

Test(attach, so_do_running_threads)
{
	struct rt_test_process *service = start("parked.c");
	rt_tell_service(service, "spin");
	for (int i = rt_soak_count(8, 300); i > 0; i--) {
		struct rt_test_result result = attach_briefly(NULL, service);
		cr_assert(result.status == 0 && !strstr(result.err, "of process"), "%s",
			  result.err);
	}
	expect_original_code(service);
	rt_expect_clean_end(service, "");
}

static void kill_at_each_step(const char *victims, void (*afterwards)(struct rt_test_process *))
{
	const char *const *killer =
		rt_preloading(rt_hookless("kill_at_step.c", RT_ARGV("-shared", "-fPIC")));
	int step = 1;
	for (bool was_killed = true; was_killed; step += rt_soak_count(17, 1)) {
		struct rt_test_process *service = start("service.c");
		const char *const *settings = RT_ARGV("ASAN_OPTIONS=verify_asan_link_order=0",
						      rt_test_format("KILL_AT_STEP=%d", step),
						      rt_test_format("KILL=%s", victims));
		was_killed =
			attach_briefly(rt_test_join(killer, settings), service).signal == SIGKILL;
		rt_tell_service(service, "work 10");
		afterwards(service);
		rt_expect_clean_end(service, "");
	}
	cr_expect_gt(step, 100);
}

static void await_original_code(struct rt_test_process *service)
{
	while (rt_changed_code_bytes(rt_test_pid(service)))
		continue;
}

Test(attach, all_is_undone_if_ringtrace_is_killed_at_any_step)
{
	kill_at_each_step("ringtrace", await_original_code);
}

static void attach_again(struct rt_test_process *service)
{
	/* The agent waits a second for a collector that was killed before it took up its ring. */
	while (strstr(attach_briefly(NULL, service).err, "another ringtrace"))
		continue;
	expect_original_code(service);
}

Test(attach, the_next_attach_undoes_it_if_the_heir_is_killed_too)
{
	kill_at_each_step("ringtrace,heir,guardian", attach_again);
}

/* Until the budget has taken some patches out. */
static void work_until_unpatched(struct rt_test_process *service, pid_t pid)
{
	const size_t patched = rt_changed_code_bytes(pid);
	while (rt_changed_code_bytes(pid) == patched)
		rt_tell_service(service, "work 100000");
	cr_expect_lt(rt_changed_code_bytes(pid), patched);
}

static void expect_only_leaves_muted(const char *trace)
{
	json_object *report = rt_ask("report", trace, NULL);
	cr_expect_null(rt_test_json_field(rt_function(report, "apple"), "calls"));
	cr_expect_not_null(rt_test_json_field(rt_function(report, "work"), "calls"));
}

Test(attach, a_muted_function_is_unpatched)
{
	struct rt_test_process *service = start("service.c");
	struct rt_attached attached = rt_attach(rt_test_pid(service), NULL);
	work_until_unpatched(service, rt_test_pid(service));
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	cr_expect_eq(rt_test_finish(attached.ringtrace).status, 0);
	expect_only_leaves_muted(attached.trace);
	expect_original_code(service);
	rt_expect_clean_end(service, "");
}

Test(attach, so_it_is_under_record_and_a_later_child_knows_that)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *service = rt_start_service(
		rt_record_command(trace, RT_ARGV("--budget", "10%", "--skip", "pear"), NULL),
		rt_hookless("service.c", NULL));
	work_until_unpatched(service, (pid_t)strtol(rt_tell_service(service, "pid"), NULL, 10));
	rt_tell_service(service, "hand_over");
	rt_tell_service(service, "work 10");
	const pid_t heir = (pid_t)strtol(rt_tell_service(service, "pid"), NULL, 10);
	rt_expect_clean_end(service, "");
	expect_only_leaves_muted(trace);
	RT_EXPECT_CONTAINS(RT_RUN("report", trace, "--pid", rt_test_format("%d", heir)).err,
			   "apple was muted");
}

Test(attach, and_under_the_daemon)
{
	struct rt_test_daemon *daemon = rt_daemon_start("");
	struct rt_test_process *service = start("service.c");
	char *id = (char *)rt_test_output(RT_ARGV(RT_RINGTRACE, "attach", "--daemon",
						  rt_test_format("%d", rt_test_pid(service))));
	id[strcspn(id, "\n")] = '\0';
	work_until_unpatched(service, rt_test_pid(service));
	rt_test_output(RT_ARGV(RT_RINGTRACE, "stop", id));
	expect_only_leaves_muted(id);
	await_original_code(service);
	rt_expect_clean_end(service, "");
	rt_daemon_stop(daemon, SIGTERM);
}
