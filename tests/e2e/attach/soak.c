/* A busy program is none the worse for any number of attaches, however they end. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/attach/attaching.h"

/* See tests/programs/busy_service.c for the letters. */
static struct rt_test_process *start(const struct rt_toolchain *toolchain, const char *threads)
{
	struct rt_test_process *service = rt_test_start(RT_ARGV(
		rt_compile(toolchain, "busy_service.c", RT_ARGV("-Wl,--no-as-needed", "-lm")),
		"toil",
		rt_compile(toolchain, "plugin.c", RT_ARGV("-shared", "-fPIC", "-DNAME=plum")),
		threads));
	for (const char *letter = threads; *letter; letter++)
		RT_EXPECT_TEXT(rt_test_read_line(service), "started");
	return service;
}

static void cycle(struct rt_test_process *service, int times)
{
	const char *trace = rt_new_trace_path();
	for (int i = 0; i < times; i++) {
		struct rt_test_result result = rt_test_run(rt_attach_command(
			trace, rt_test_pid(service), RT_ARGV("--for", "3ms", "--force")));
		if (result.status || strstr(result.err, "of process "))
			cr_assert_fail("cycle %d: %s\nthe service said: %s", i, result.err,
				       rt_test_finish(service).err);
	}
}

Test(soak, a_program_busy_in_everything_at_once_stays_right)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service = start(toolchain, "mdestv");
		cycle(service, rt_soak_count(12, 500));
		rt_expect_clean_end(service, "right\n");
	}
}

Test(soak, nothing_grows)
{
	struct rt_test_process *service = start(rt_usual_toolchain, "mesv");
	cycle(service, 1);
	const char *footprint = rt_footprint(rt_test_pid(service));
	cycle(service, rt_soak_count(12, 1000));
	RT_EXPECT_TEXT(rt_footprint(rt_test_pid(service)), footprint);
	rt_expect_clean_end(service, "right\n");
}

/* With several threads, the one that waits is always taken. */
Test(soak, a_lone_thread_is_borrowed_wherever_it_works)
{
	for (const char *const *thread = RT_ARGV("m", "d", "e", "s", "v"); *thread; thread++) {
		for (int fresh = rt_soak_count(1, 10); fresh > 0; fresh--) {
			struct rt_test_process *service = start(rt_penter_toolchain, *thread);
			cycle(service, rt_soak_count(4, 10));
			rt_expect_clean_end(service, "right\n");
		}
	}
}

static struct rt_test_result attach_and_kill(struct rt_test_process *service, int step,
					     const char *victims)
{
	const char *killer =
		rt_compile(&rt_hookless_toolchain, "kill_at_step.c", RT_ARGV("-shared", "-fPIC"));
	const char *const *wrapper =
		rt_test_join(rt_preloading(killer), RT_ARGV("ASAN_OPTIONS=verify_asan_link_order=0",
							    rt_test_format("KILL_AT_STEP=%d", step),
							    rt_test_format("KILL=%s", victims)));
	return rt_test_run(
		rt_test_join(wrapper, rt_attach_command(rt_new_trace_path(), rt_test_pid(service),
							RT_ARGV("--for", "1ms"))));
}

static void expect_survival(const char *thread, const char *victims, int stride)
{
	int step = 1;
	for (bool was_killed = true; was_killed; step += rt_soak_count(stride, 1)) {
		struct rt_test_process *service = start(rt_usual_toolchain, thread);
		struct rt_test_result result = attach_and_kill(service, step, victims);
		was_killed = result.signal == SIGKILL;
		cr_assert(result.status == 0 || was_killed, "%s", result.err);
		struct rt_test_result end = rt_test_finish(service);
		cr_assert(end.status == 0 && strcmp(end.out, "right\n") == 0,
			  "step %d: status %d, %s", step, end.status, end.err);
	}
	cr_expect_gt(step, 50);
}

Test(soak, killing_ringtrace_at_any_step_leaves_the_target_right)
{
	expect_survival("e", "ringtrace", 11);
}

Test(soak, so_does_killing_its_guardian_with_it)
{
	expect_survival("v", "ringtrace,heir,guardian", 5);
}

/* The thread keeps values in SSE registers, which is all that such a processor has. */
Test(soak, so_does_it_on_a_processor_without_xsave)
{
	setenv("NO_XSAVE", "1", 1);
	expect_survival("x", "ringtrace,heir,guardian", 11);
}

static void expect_clean_outcome(struct rt_test_result result)
{
	cr_assert(result.status == 0
			  ? strstr(result.err, "recorded ") && !strstr(result.err, "of process ")
			  : result.status == 1 && strstr(result.err, "it has ended"),
		  "status %d: %s", result.status, result.err);
}

Test(soak, a_target_that_dies_at_any_step_ends_the_command_cleanly)
{
	for (int step = 1, has_died = true; has_died; step += rt_soak_count(7, 1)) {
		struct rt_test_process *service = start(rt_usual_toolchain, "ve");
		expect_clean_outcome(attach_and_kill(service, step, "target"));
		has_died = rt_test_finish(service).signal == SIGKILL;
	}
}

Test(soak, so_does_one_whose_other_thread_execs_under_us)
{
	for (int i = rt_soak_count(10, 100); i > 0; i--) {
		struct rt_test_process *service = rt_start_service(NULL, rt_program("service.c"));
		rt_tell_service(service, "exec_under_tracer");
		expect_clean_outcome(rt_test_run(rt_attach_command(
			rt_new_trace_path(), rt_test_pid(service), RT_ARGV("--for", "1ms"))));
		rt_expect_clean_end(service, "");
	}
}

/* On a busy machine the program may miss its moment, and then runs on. */
Test(soak, an_exec_while_all_threads_are_being_seized_hangs_nobody)
{
	const char *program = rt_compile(&rt_hookless_toolchain, "exec_when_seized.c", NULL);
	for (int attaches = 0; attaches <= 1; attaches++) {
		struct rt_test_process *target = rt_test_start(RT_ARGV(program));
		RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
		pid_t pid = rt_test_pid(target);
		struct rt_test_result result = rt_test_run(
			attaches ? rt_attach_command(rt_new_trace_path(), pid,
						     RT_ARGV("--for", "1ms"))
				 : RT_ARGV(RT_RINGTRACE, "stacks", rt_test_format("%d", pid)));
		cr_expect_leq(result.status, 1, "%s", result.err);
		kill(pid, SIGKILL);
		int status = rt_test_finish(target).status;
		cr_expect(status == 0 || status == 128 + SIGKILL, "status %d", status);
	}
}
