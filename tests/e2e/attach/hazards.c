/* A target is none the worse for a call that is made in it at an awkward moment. */
#include <signal.h>
#include <sys/syscall.h>

#include "e2e/attach/attaching.h"

static struct rt_test_process *start(const char *hazard)
{
	struct rt_test_process *target = rt_test_start(RT_ARGV(
		rt_compile(rt_usual_toolchain, "hazards.c", RT_ARGV("-Wl,-z,now")), hazard));
	RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
	return target;
}

static struct rt_test_result attach_briefly(struct rt_test_process *target)
{
	return rt_test_run(rt_attach_command(rt_new_trace_path(), rt_test_pid(target),
					     RT_ARGV("--for", "1ms")));
}

static void expect_unharmed_by_attach(struct rt_test_process *target)
{
	struct rt_test_result result = attach_briefly(target);
	cr_assert_eq(result.status, 0, "%s", result.err);
	rt_expect_clean_end(target, "");
}

static struct rt_test_process *await_call(struct rt_test_process *target, long call)
{
	const char *path = rt_test_format("/proc/%d/syscall", rt_test_pid(target));
	const char *prefix = rt_test_format("%ld ", call);
	while (strncmp(rt_test_output(RT_ARGV("cat", path)), prefix, strlen(prefix)) != 0)
		continue;
	return target;
}

Test(hazards, another_thread_may_change_the_ids_meanwhile)
{
	expect_unharmed_by_attach(start("i"));
}

Test(hazards, a_detach_does_not_wait_for_a_thread_that_lists_modules)
{
	struct rt_test_process *target = start("m");
	struct rt_attached attached = rt_attach(rt_test_pid(target), NULL);
	rt_test_send(target, "\n");
	RT_EXPECT_TEXT(rt_test_read_line(target), "listing");
	kill(rt_test_pid(attached.ringtrace), SIGINT);
	RT_EXPECT_CONTAINS(rt_test_finish(attached.ringtrace).out, "it is loading a library");
	rt_expect_clean_end(target, "");
}

Test(hazards, a_fiber_without_a_guard_page_is_not_borrowed)
{
	struct rt_test_process *target = await_call(start("d"), SYS_read);
	RT_EXPECT_CONTAINS(attach_briefly(target).err, "no guard page");
	rt_expect_clean_end(target, "");
}

Test(hazards, what_lies_below_a_fiber_within_a_stack_is_put_back)
{
	expect_unharmed_by_attach(await_call(start("s"), SYS_read));
}

Test(hazards, a_signal_that_a_wait_holds_back_does_not_end_it)
{
	struct rt_test_process *target = await_call(start("w"), SYS_ppoll);
	kill(rt_test_pid(target), SIGUSR1);
	expect_unharmed_by_attach(target);
}

Test(hazards, a_lock_on_the_programs_own_file_is_kept)
{
	struct rt_test_process *program =
		rt_test_start(RT_ARGV(rt_copy_binary(rt_program("locker.c"), "locker"), "waits"));
	RT_EXPECT_TEXT(rt_test_read_line(program), "locked");
	const struct rt_attached attached = rt_attach(rt_test_pid(program), NULL);
	rt_test_send(program, "\n");
	RT_EXPECT_TEXT(rt_test_read_line(program), "held");
	RT_EXPECT_TEXT(rt_test_read_line(program), "told");
	rt_expect_counts(rt_detach(attached), "tells 1\n");
	cr_expect_eq(rt_test_finish(program).status, 0);
}
