/* Programs that patches or the agent would harm run as they do untraced. */
#include <signal.h>
#include <stdlib.h>

#include "e2e/patching/code.h"
#include "support/files.h"

static struct rt_recording record_peril(const char *definition)
{
	return rt_record_unharmed(
		NULL, RT_ARGV(rt_hookless("perils.c",
					  RT_ARGV(definition, "-fpatchable-function-entry=5"))));
}

Test(harm, a_program_that_would_not_survive_hooks_is_left_alone_with_the_reason)
{
	const char *const cases[][2] = {
		{"-DPERIL=1", "it restricts itself"},
		{"-DPERIL=2", "it restricts itself"},
		{"-DPERIL=3", "it sets the thread pointer"},
		{"-DPERIL=4", "it sets the thread pointer"},
		{"-DDEFINES=caml_runstack", "it is written in OCaml 5"},
		{"-DDEFINES=__morestack", "it has split stacks"},
		{"-DDEFINES=BORINGSSL_integrity_test", "it checks its own code"},
		{"-DSAYS=\"FIPS integrity test\"", "it checks its own code"},
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const char *said = record_peril(cases[i][0]).result.err;
		RT_EXPECT_CONTAINS(said, cases[i][1]);
		RT_EXPECT_CONTAINS(said, "recorded 0 events");
	}
	RT_EXPECT_TEXT(rt_all_counts(record_peril("-DPERIL=0").trace, NULL),
		       "afterwards 1\nmain 1\n");
}

Test(harm, code_that_the_program_reads_is_left_as_it_is)
{
	const char *const cases[][2] = {
		{"-DWAY=1", "apply 1\nlook 1\nmain 1\nsecond 1\nsum 1\nunread 1\n"},
		{"-DWAY=2", "apply 1\nlook 1\nmain 1\nsecond 1\nunread 1\n"},
		{"-DWAY=3", "apply 1\nlook 1\nmain 1\nsum 1\nunread 1\n"},
		{"-DWAY=4", ""},
	};
	const char *const *const builds[] = {RT_ARGV("-O0"), RT_ARGV("-O2"),
					     RT_ARGV("-no-pie", "-fno-pie")};
	for (size_t i = 0; i < 3 * sizeof(cases) / sizeof(*cases); i++) {
		const char *program = rt_hookless(
			"self_reading.c",
			rt_test_join(builds[i % 3],
				     RT_ARGV(cases[i / 3][0], "-fpatchable-function-entry=5")));
		const char *trace = rt_record_unharmed(NULL, RT_ARGV(program)).trace;
		RT_EXPECT_TEXT(rt_all_counts(trace, NULL), cases[i / 3][1]);
		RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)),
				   "is read as data by the program");
	}
}

Test(harm, a_signal_handler_can_unwind_from_every_instruction_of_patched_code)
{
	const struct rt_recording recording = rt_record_unharmed(
		RT_ARGV("--skip", "on_step"), RT_ARGV(rt_hookless("unwinding.cpp", NULL)));
	RT_EXPECT_TEXT(recording.result.out, "0 broken backtraces, 0 destructors missed\n");
	cr_expect_gt(
		rt_test_json_int(rt_function(rt_ask("report", recording.trace, NULL), "cramped"),
				 "calls"),
		20);
}

Test(harm, stubs_are_not_freed_under_an_unwinder)
{
	const struct rt_test_result result =
		rt_record(RT_ARGV("--module", "libgone.so"),
			  RT_ARGV(rt_hookless("late_unwinder.c", NULL), rt_hookless_plugin("gone")))
			.result;
	cr_expect_eq(result.status, 0, "%s", result.err);
	cr_expect_gt(strtol(result.out, NULL, 10), 30, "too few steps to have been in the agent");
}

Test(harm, events_are_counted_as_lost_once_two_threads_share_their_variables)
{
	const char *said = record_peril("-DPERIL=5").result.err;
	RT_EXPECT_CONTAINS(said, "shares its thread-local variables");
	RT_EXPECT_CONTAINS(said, "LOST 6:");
}

Test(harm, detach_leaves_alone_what_has_taken_the_place_of_a_library)
{
	const char *library = rt_copy_binary(rt_hookless("cramped.c", RT_ARGV("-shared", "-fPIC")),
					     "libcramped.so");
	struct rt_test_process *service = rt_start_service(NULL, rt_hookless("successor.c", NULL));
	struct rt_test_process *ringtrace = rt_test_start(
		rt_test_join(RT_ARGV("sh", "-c", "exec \"$@\" 2>&1", "sh"),
			     rt_attach_command(rt_new_trace_path(), rt_test_pid(service),
					       RT_ARGV("--module", "libcramped.so"))));
	while (!strstr(rt_test_read_line(ringtrace), "attached to"))
		continue;
	rt_tell_service(service, library);
	kill(rt_test_pid(ringtrace), SIGINT);
	cr_expect_eq(rt_test_finish(ringtrace).status, 0);
	rt_tell_service(service, "check");
	cr_expect_eq(rt_changed_code_bytes(rt_test_pid(service)), 0);
	rt_expect_clean_end(service, "");
}

Test(harm, a_library_may_come_and_go_during_attach_and_detach)
{
	struct rt_test_process *service = rt_start_service(NULL, rt_hookless("successor.c", NULL));
	rt_tell_service(service, rt_test_format("reload %s", rt_hookless_plugin("apple")));
	for (int i = rt_soak_count(6, 150); i > 0; i--) {
		const struct rt_test_result result = rt_test_run(
			rt_attach_command(rt_new_trace_path(), rt_test_pid(service),
					  RT_ARGV("--for", "5ms", "--module", "libapple.so")));
		cr_assert_eq(result.status, 0, "%s", result.err);
	}
	rt_tell_service(service, "check");
	rt_expect_clean_end(service, "");
}
