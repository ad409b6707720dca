#include <signal.h>
#include <sys/wait.h>

#include "e2e/harness/toolchain.h"
#include "e2e/stacks/standing.h"

static struct rt_standing start(const char *const *command)
{
	struct rt_standing standing = rt_await_ready(rt_test_start(command));
	rt_await_stillness(standing.pid, NULL);
	return standing;
}

static const char *program(void)
{
	return rt_compile(&rt_hookless_toolchain, "standing.c", NULL);
}

static void expect_unharmed(struct rt_standing standing)
{
	struct rt_test_result result = rt_test_finish(standing.process);
	cr_assert_eq(result.status, 0);
	cr_assert_str_eq(result.out, "0 interruptions\n");
}

/* The names of the program's own frames, each of which must be on the line that it printed. */
static const char *own_frames(struct rt_standing standing, json_object *thread)
{
	const char *text = rt_test_format("%s:", rt_test_json_string(thread, "name"));
	RT_JSON_EACH (frame, thread, "frames") {
		const char *name = rt_test_json_string(frame, "name"), *place = rt_place_of(frame);
		if (strstr(place, "standing.c:") != place)
			continue;
		cr_assert(strstr(standing.said,
				 rt_test_format("\n%s %s\n", name, strchr(place, ':') + 1)),
			  "%s at %s, but:%s", name, place, standing.said);
		text = rt_test_format("%s %s%s", text, name,
				      rt_test_json_bool(frame, "inlined") ? "*" : "");
	}
	json_object *problem = rt_test_json_field(thread, "problem");
	return rt_test_format("%s%s\n", text, problem ? json_object_get_string(problem) : "");
}

static void expect_true_stacks(struct rt_standing standing, const char *more)
{
	const char *text = "";
	json_object *stacks = rt_stacks_of(standing.pid);
	RT_JSON_EACH (thread, stacks, "threads") {
		if (rt_test_json_int(thread, "tid") != standing.pid)
			text = rt_test_format("%s%s", text, own_frames(standing, thread));
	}
	cr_assert_str_eq(text, rt_test_format("deadlocked: take_other* take_both* deadlock\n"
					      "deadlocked: take_other* take_both* deadlock\n"
					      "polling: await_events\n"
					      "handling: handle take_signal\n%s",
					      more));
}

Test(stacks, a_deadlock_and_a_signal_handler_have_their_lines_and_inlined_frames)
{
	RT_EACH_TOOLCHAIN (each) {
		if (each->hooks != RT_CLASSIC_HOOKS)
			continue;
		struct rt_toolchain hookless = *each;
		hookless.hooks = RT_NO_HOOKS;
		struct rt_standing standing =
			start(RT_ARGV(rt_compile(&hookless, "standing.c", NULL), "1"));
		expect_true_stacks(standing, "");
		expect_unharmed(standing);
	}
}

Test(stacks, static_and_fixed_address_programs_are_walked)
{
	for (const char *const *flag = RT_ARGV("-static", "-no-pie"); *flag; flag++) {
		struct rt_standing standing = start(RT_ARGV(
			rt_compile(&rt_hookless_toolchain, "standing.c", RT_ARGV(*flag)), "1"));
		expect_true_stacks(standing, "");
		expect_unharmed(standing);
	}
}

Test(stacks, a_thread_that_never_stops_is_listed_as_such)
{
	struct rt_standing standing = start(RT_ARGV(program(), "1", "vfork"));
	expect_true_stacks(standing,
			   "vforking:it is in a wait in the kernel that nothing interrupts\n");
	expect_unharmed(standing);
}

Test(stacks, threads_with_one_stack_are_shown_once_and_none_sees_eintr)
{
	struct rt_standing standing = start(RT_ARGV(program(), "100"));
	for (int i = 0; i < 3; i++) {
		const char *text = rt_run_stacks(standing.pid, NULL).out;
		const char *frame = strstr(text, "\n  await_events  at ");
		cr_assert(strstr(text, "\n100 threads: ") && strstr(text, "\n2 threads: ") &&
				  frame && !strstr(frame + 1, "\n  await_events"),
			  "%s", text);
		rt_await_stillness(standing.pid, NULL);
	}
	expect_unharmed(standing);
}

Test(stacks, a_stopped_process_is_walked_and_stays_stopped)
{
	struct rt_standing standing = start(RT_ARGV(program(), "1"));
	kill(standing.pid, SIGSTOP);
	cr_assert_eq(waitpid(standing.pid, NULL, WUNTRACED), standing.pid);
	expect_true_stacks(standing, "");
	rt_await_stillness(standing.pid, NULL);
	const char *status =
		rt_test_output(RT_ARGV("cat", rt_test_format("/proc/%d/status", standing.pid)));
	cr_assert(strstr(status, "State:\tT"), "%s", status);
	kill(standing.pid, SIGCONT);
	cr_assert_eq(rt_test_finish(standing.process).status, 0);
}

Test(stacks, a_wrong_process_is_refused)
{
	rt_expect_refusal(rt_run_stacks(INT32_MAX, NULL), 1, RT_ARGV("no such process"));
	rt_expect_refusal(rt_run_stacks(0, NULL), 2, RT_ARGV("not a process's number"));
}
