/* Stopping and patching a process harms nothing, also at the worst moment. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/patching/code.h"
#include "support/files.h"

static const char *succeed(const char *const *wrapper, const char *const *command)
{
	struct rt_test_result result = rt_test_run(rt_test_join(wrapper, command));
	cr_assert_eq(result.status, 0, "%s", result.err);
	return rt_test_format("%s%s", result.out, result.err);
}

static const char *const *attach(const struct rt_test_process *target, const char *const *options)
{
	return rt_attach_command(rt_new_trace_path(), rt_test_pid(target),
				 rt_test_join(RT_ARGV("--for", "1ms"), options));
}

static const char *const *stacks(const struct rt_test_process *target)
{
	return rt_test_join(RT_ARGV(RT_RINGTRACE, "stacks"),
			    RT_ARGV(rt_test_format("%d", rt_test_pid(target))));
}

static struct rt_test_process *start_fragile(const char *kind)
{
	return rt_test_start(
		RT_ARGV(rt_hookless("fragile.c", RT_ARGV("-Wl,--no-as-needed", "-luring")), kind));
}

static void await_sleep_of_all(const struct rt_test_process *target)
{
	while (rt_test_shell("cd /proc/%d/task && grep -qv ') S ' */stat", rt_test_pid(target))
		       .status == 0)
		continue;
}

Test(moments, a_restartable_sequence_that_was_broken_into_is_aborted)
{
	struct rt_test_process *target = start_fragile("rseq");
	RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
	succeed(NULL, attach(target, NULL));
	rt_expect_clean_end(target, "right\n");
}

Test(moments, the_work_of_an_io_uring_goes_on)
{
	for (int attaches = 0; attaches <= 1; attaches++) {
		struct rt_test_process *target = start_fragile("io_uring");
		RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
		await_sleep_of_all(target);
		const char *said = succeed(NULL, attaches ? attach(target, NULL) : stacks(target));
		if (!attaches)
			RT_EXPECT_CONTAINS(said, "it is a worker of the kernel's");
		rt_expect_clean_end(target, "right\n");
	}
}

Test(moments, a_thread_that_waits_long_for_a_cpu_has_a_stack_and_sees_no_eintr)
{
	for (int attaches = 0; attaches <= 1; attaches++) {
		struct rt_test_process *target = start_fragile("starved");
		const char *order = rt_test_format("STARVE=%s", rt_test_read_line(target));
		RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
		await_sleep_of_all(target);
		const char *said = succeed(rt_meddling(order),
					   attaches ? attach(target, NULL) : stacks(target));
		if (!attaches)
			RT_EXPECT_CONTAINS(said, "poll_for_events");
		rt_expect_clean_end(target, "right\n");
	}
}

Test(moments, what_takes_the_place_of_a_library_is_not_written_over)
{
	struct rt_test_process *target =
		rt_test_start(RT_ARGV(rt_hookless("swapper.c", NULL), rt_hookless_plugin("melon")));
	const char *order =
		rt_test_format("SWAP=%d,%s", rt_test_pid(target), rt_test_read_line(target));
	succeed(rt_meddling(order), attach(target, RT_ARGV("--module", "libmelon.so")));
	rt_expect_clean_end(target, "right\n");
}

Test(moments, a_patch_that_a_killed_guardian_left_half_written_is_taken_out)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_hookless("service.c", NULL));
	const char *token = rt_test_path("token");
	rt_test_write_text(token, "");
	RT_EXPECT_CONTAINS(succeed(rt_meddling(rt_test_format("TEAR=%s", token)),
				   attach(service, RT_ARGV("--only", "work"))),
			   "the guardian was killed");
	cr_expect_eq(rt_changed_code_bytes(rt_test_pid(service)), 0);
	rt_tell_service(service, "work 10");
	rt_expect_clean_end(service, "");
}

Test(moments, a_library_with_no_room_below_it_gets_its_stubs_above)
{
	struct rt_test_process *target = rt_test_start(
		RT_ARGV(rt_hookless("hemmed_in.c", NULL), rt_hookless_plugin("melon")));
	RT_EXPECT_TEXT(rt_test_read_line(target), "ready");
	struct rt_attached attached =
		rt_attach(rt_test_pid(target), RT_ARGV("--module", "libmelon.so"));
	rt_expect_clean_end(target, "");
	rt_expect_counts(rt_await_detach(attached), "melon 1\n");
}
