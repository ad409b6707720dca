/* Under --fast every call is recorded, in order and in its place, however the recording is made. */
#include <signal.h>

#include "e2e/dotnet/resident.h"
#include "e2e/fast/untimed.h"
#include "e2e/service/recorded.h"

/* A digest of the calls in order: the place of each, and how it began and ended. */
static const char *digest_of_calls(const char *trace)
{
	const char *script =
		"\"$0\" replay --json \"$1\" | "
		"LC_ALL=C grep -oE '\"(depth|name|inlined|origin|end)\":[^,}]+' | cksum";
	struct rt_test_result digest =
		rt_test_run(RT_ARGV("bash", "-o", "pipefail", "-c", script, RT_RINGTRACE, trace));
	cr_assert_eq(digest.status, 0, "%s", digest.err);
	return digest.out;
}

/* Gives the plain trace, and the other in `*fast`. */
static const char *expect_same_paths(const char *const *options, const char *const *command,
				     const char *tiny, const char **fast)
{
	const char *plain = rt_record(options, command).trace;
	*fast = rt_record_untimed(options, command, tiny);
	rt_expect_lines(command[1], rt_merged_paths(*fast), rt_merged_paths(plain));
	return plain;
}

static void expect_same_tree(const char *scenario, const char *tiny)
{
	const char *fast;
	RT_EACH_ENTRY_POINT(toolchain)
	expect_same_paths(NULL, rt_tiny_scenario(toolchain, scenario), tiny, &fast);
}

static void expect_same_calls(const char *scenario, const char *tiny)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *fast, *plain = expect_same_paths(
					  NULL, rt_tiny_scenario(toolchain, scenario), tiny, &fast);
		RT_EXPECT_TEXT(digest_of_calls(fast), digest_of_calls(plain));
	}
}

Test(fast, the_tree_is_that_of_a_plain_recording_with_every_kind_of_hook)
{
	const char *fast;
	RT_EACH_TOOLCHAIN (toolchain)
		expect_same_paths(NULL, rt_tiny_scenario(toolchain, "nests"), "descend", &fast);
}

Test(fast, the_tree_is_that_of_a_plain_recording_in_patched_code)
{
	const char *fast;
	expect_same_paths(NULL, rt_tiny_scenario(&rt_hookless_toolchain, "nests"), "leaf", &fast);
}

Test(fast, the_tree_is_the_same_without_the_cycle_counter)
{
	const char *fast;
	RT_EACH_ENTRY_POINT(toolchain)
	expect_same_paths(RT_ARGV("--clock", "monotonic"), rt_tiny_scenario(toolchain, "nests"),
			  "descend", &fast);
}

Test(fast, longjmp_closes_untimed_frames)
{
	expect_same_calls("jumps", "may_jump");
}

Test(fast, a_throw_closes_untimed_frames)
{
	expect_same_calls("throws", "may_throw");
}

Test(fast, a_handler_is_a_child_of_the_untimed_call_that_it_interrupts)
{
	expect_same_tree("raises", "may_raise");
}

Test(fast, a_child_of_fork_inherits_untimed_frames)
{
	expect_same_tree("forks", "may_fork");
}

Test(fast, a_fiber_keeps_its_untimed_frames)
{
	expect_same_tree("switches", "may_yield");
}

Test(fast, a_change_of_mode_reaches_each_thread_in_mid_call)
{
	expect_same_tree("threads", "descend");
}

Test(fast, a_handler_may_interrupt_untimed_hooks_at_each_instruction)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		const char *program = rt_compile(toolchain, "stepping.c", NULL);
		rt_expect_own_counts(RT_FAST, RT_ARGV(program, "returning_when_hot"));
		rt_expect_own_counts(rt_test_join(RT_ARGV("--fast"), RT_TINY_RING),
				     RT_ARGV(program, "returning_when_hot"));
	}
}

Test(fast, the_tree_is_that_of_a_plain_recording_in_dotnet)
{
	RT_EACH_DOTNET (version) {
		const char *program = rt_dotnet_compile(version, "Tiny", RT_ARGV("Tiny.cs"), NULL);
		const char *fast;
		expect_same_paths(NULL, RT_ARGV(rt_dotnet_host(version), program), "Tiny.Leaf",
				  &fast);
		json_object *check = rt_function(rt_ask("report", fast, NULL), "Tiny.Check");
		cr_expect_eq(rt_test_json_int(check, "thrown_calls"), 10);
	}
}

static bool has_untimed_events(const char *trace)
{
	return json_object_object_get(rt_ask("info", trace, NULL), "untimed_events");
}

Test(fast, it_works_on_a_running_program)
{
	RT_EACH_ENTRY_POINT(toolchain)
	{
		struct rt_test_process *service =
			rt_start_service(NULL, rt_compile(toolchain, "service.c", NULL));
		/* The ring can hold it all, as an attached program does not wait. */
		struct rt_attached attached =
			rt_attach(rt_test_pid(service),
				  RT_ARGV("--fast", "--budget", "off", "--ring-size", "1G"));
		int orders = 0;
		do {
			cr_assert_lt(orders++, 1000, "every call was timed");
			rt_tell_service(service, "work 10000");
		} while (!has_untimed_events(attached.trace));
		rt_expect_counts(rt_detach(attached),
				 rt_test_format("work %d\napple %d0000\npear %d0000\n", orders,
						orders, orders));
		rt_expect_clean_end(service, "");
	}
}

Test(fast, it_works_on_a_running_dotnet_program)
{
	struct rt_test_process *resident = rt_start_resident(RT_NEWEST_DOTNET);
	struct rt_attached attached = rt_attach(
		rt_test_pid(resident), RT_ARGV("--fast", "--budget", "off", "--ring-size", "1G"));
	int orders = 0;
	do {
		cr_assert_lt(orders, 20000, "every call was timed");
		for (int last = orders + 20; orders < last; orders++)
			rt_order(resident, "Sum");
	} while (!has_untimed_events(attached.trace));
	rt_expect_counts(rt_detach(attached),
			 rt_test_format("Work.Sum %d\nWork.Tiny %d000\n", orders, orders));
	rt_end_resident(resident);
}

Test(fast, a_summary_and_a_triggered_window_have_the_tree_of_a_plain_recording)
{
	const char *const *command = rt_tiny_scenario(rt_usual_toolchain, "nests");
	const char *paths = rt_merged_paths(rt_record(NULL, command).trace);
	const char *summary = rt_record_untimed(RT_ARGV("--summary"), command, "descend");
	RT_EXPECT_TEXT(rt_merged_paths(summary), paths);
	cr_expect(has_untimed_events(summary));
	RT_EXPECT_TEXT(rt_merged_paths(rt_record_untimed(RT_ARGV("--when", "nests>1ms"), command,
							 "descend")),
		       paths);
}

Test(fast, it_works_through_the_daemon)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *const *command = rt_tiny_scenario(rt_usual_toolchain, "threads");
	rt_test_output(rt_daemon_record_command(RT_FAST, command));
	const char *id = rt_await_ended_trace(0);
	RT_EXPECT_TEXT(rt_merged_paths(id), rt_merged_paths(rt_record(NULL, command).trace));
	cr_expect(has_untimed_events(id));
	rt_daemon_stop(daemon, SIGTERM);
}
