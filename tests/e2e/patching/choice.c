/* What is patched by default, and what on request. */
#include <signal.h>
#include <sys/syscall.h>

#include "e2e/dotnet/resident.h"
#include "e2e/patching/code.h"
#include "e2e/service/recorded.h"
#include "support/files.h"

static const char *paths_of(const char *const *options, const char *const *command)
{
	return rt_merged_paths(rt_record_unharmed(options, command).trace);
}

#define PLAIN_COUNTS "main 1\nshow 1\nsquare 2\nsum_of_squares 1\n"

Test(choice, a_shell_or_make_is_left_alone_and_so_are_their_children)
{
	const char *plain = rt_hookless("plain.c", NULL);
	const char *const *script = RT_ARGV("sh", "-c", "\"$0\"; \"$1\"; true", plain,
					    rt_compile(rt_penter_toolchain, "plain.c", NULL));
	RT_EXPECT_TEXT(rt_tree_text(rt_record_unharmed(NULL, script).trace), RT_PLAIN_TREE);
	const char *const *build = RT_ARGV("make", "-s", "-f", "/dev/null", "--eval",
					   rt_test_format("all:;@'%s'", plain));
	const char *said = rt_record_unharmed(NULL, build).result.err;
	RT_EXPECT_CONTAINS(said, "name it with --module");
	RT_EXPECT_CONTAINS(said, "recorded 0 events");
	RT_EXPECT_TEXT(
		rt_all_counts(rt_record_unharmed(RT_ARGV("--module", "plain"), build).trace, NULL),
		PLAIN_COUNTS);
}

Test(choice, what_a_launcher_becomes_is_patched)
{
	rt_expect_command_tree(RT_ARGV("env", "nice", rt_hookless("plain.c", NULL)), RT_PLAIN_TREE);
}

Test(choice, so_is_the_same_program_when_it_runs_itself)
{
	const char *trace =
		rt_record_unharmed(NULL, RT_ARGV(rt_hookless("processes.c", NULL), "spawns")).trace;
	rt_expect_counts(trace, "spawns 1\nsecond_program 1\n");
}

Test(choice, a_module_may_be_given_by_the_name_that_it_was_run_under)
{
	const char *link = rt_test_path("alias");
	rt_test_output(RT_ARGV("ln", "-s", rt_hookless("plain.c", NULL), link));
	const char *trace = rt_record_unharmed(RT_ARGV("--module", "alias"),
					       RT_ARGV("sh", "-c", "\"$0\"; true", link))
				    .trace;
	RT_EXPECT_TEXT(rt_all_counts(trace, NULL), PLAIN_COUNTS);
}

Test(choice, only_and_skip_choose_among_the_functions)
{
	const char *const *plain = RT_ARGV(rt_hookless("plain.c", NULL));
	RT_EXPECT_TEXT(paths_of(RT_ARGV("--only", "s*", "--skip", "sum*"), plain),
		       "show 1\nsquare 2\n");
	struct rt_test_result result = rt_record(RT_ARGV("--patch", "maloc"), plain).result;
	cr_expect_eq(result.status, 125);
	RT_EXPECT_CONTAINS(result.err, "--patch 'maloc' matches no function");
	RT_EXPECT_CONTAINS(result.err, "malloc");
}

Test(choice, patch_adds_a_function_to_any_recording)
{
	const char *expected = "show 1\nshow;printf 1\nshow;printf;malloc 1\n";
	const struct rt_toolchain *toolchains[] = {rt_usual_toolchain, rt_penter_toolchain,
						   &rt_hookless_toolchain};
	for (size_t i = 0; i < 3; i++) {
		const char *plain =
			rt_compile(toolchains[i], "plain.c",
				   RT_ARGV("-fno-optimize-sibling-calls", "-U_FORTIFY_SOURCE"));
		RT_EXPECT_TEXT(paths_of(RT_ARGV("--only", "show", "--patch", "malloc", "--patch",
						"printf"),
					RT_ARGV(plain)),
			       expected);
	}
}

Test(choice, the_whole_c_library_can_be_patched_under_the_agent)
{
	const char *const *command =
		RT_ARGV(rt_hookless("processes.c", NULL), "busy_family", "fork");
	const char *counts = "leaf 80006\nfork 3\n";
	rt_expect_counts(rt_record_unharmed(RT_ARGV("--module", "libc.so.6"), command).trace,
			 counts);
	struct rt_recording recording = rt_record_unharmed(
		RT_ARGV("--clock", "monotonic", "--module", "*", "--patch", "__errno_location"),
		command);
	rt_expect_counts(recording.trace, counts);
	RT_EXPECT_CONTAINS(
		recording.result.err,
		"'__errno_location' is not traced: it is called by the hooks themselves");
}

Test(choice, a_skipped_function_is_called_so_wherever_it_is_asked_for)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_result result =
		rt_test_run(RT_ARGV(RT_RINGTRACE, "record", "-o", trace, "--when", "_start>1s",
				    "--", rt_hookless("plain.c", NULL)));
	cr_expect(result.status == 125);
	RT_EXPECT_CONTAINS(result.err, "'_start' is not traced: it is not entered by a call");
	trace = rt_record_unharmed(NULL, RT_ARGV(rt_hookless("plain.c", NULL))).trace;
	RT_EXPECT_CONTAINS(rt_test_run(RT_ARGV(RT_RINGTRACE, "tree", trace, "_start")).err,
			   "'_start' was not traced: it is not entered by a call");
}

Test(choice, so_can_a_sanitizer_that_stands_in_for_the_clock)
{
	const struct rt_toolchain clang = {"clang", "clang",	 "clang-19", NULL,
					   "-O0",   RT_NO_HOOKS, NULL};
	const char *plain = rt_compile(&clang, "plain.c", RT_ARGV("-fsanitize=address"));
	rt_expect_counts(rt_record_unharmed(RT_ARGV("--clock", "monotonic"), RT_ARGV(plain)).trace,
			 PLAIN_COUNTS);
}

Test(choice, libraries_are_patched_as_they_come_and_go)
{
	const char *apple = rt_hookless_plugin("apple"), *melon = rt_hookless_plugin("melon");
	const char *const *command = RT_ARGV(rt_hookless("loader.c", NULL), "loads", apple, melon,
					     apple, apple, rt_hookless_plugin("lemon"));
	const char *trace =
		rt_record_unharmed(RT_ARGV("--no-auto-patch", "--module", "libapple.so", "--module",
					   "libmelon.so", "--skip", "plugin_*"),
				   command)
			.trace;
	RT_EXPECT_TEXT(rt_tree_text(trace), "apple\nmelon\napple\napple\n");
	RT_EXPECT_TEXT(
		paths_of(
			RT_ARGV("--module", "libmelon.so", "--only", "loads", "--only", "plugin_*"),
			command),
		"loads 1\nloads;plugin_loaded 1\nloads;plugin_run 1\nloads;plugin_unloaded 1\n");
}

Test(choice, info_lists_the_skipped_functions_and_no_other_command_does)
{
	const char *trace = rt_record_unharmed(NULL, RT_ARGV(rt_hookless("plain.c", NULL))).trace;
	json_object *start =
		rt_test_json_find(rt_ask("info", trace, NULL), "skipped", "name", "_start");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)),
			   rt_test_format("_start: %s\n", rt_test_json_string(start, "reason")));
	RT_EXPECT_TEXT(RT_RUN("report", trace).err, "");
}

Test(choice, a_process_that_forbids_it_is_left_alone_with_the_reason)
{
	const char *trace = rt_new_trace_path();
	struct rt_test_process *service =
		rt_test_start(rt_record_command(trace, RT_ARGV("--module", "libapple.so"),
						RT_ARGV(rt_hookless("service.c", NULL), "serve")));
	rt_tell_service(service, rt_test_format("forbid %d", SYS_pwrite64));
	rt_tell_service(service, rt_test_format("load %s", rt_hookless_plugin("apple")));
	struct rt_test_result result = rt_test_finish(service);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_CONTAINS(
		result.err,
		"libapple.so' is not patched: the kernel does not let the process change its code");
}

Test(choice, the_daemon_patches_only_on_request)
{
	struct rt_test_daemon *daemon = rt_daemon_start(RT_SHORT_GRACE);
	const char *const *plain = RT_ARGV(rt_hookless("plain.c", NULL));
	RT_EXPECT_CONTAINS(rt_test_run(rt_daemon_record_command(NULL, plain)).err,
			   "recorded 0 events");
	rt_test_output(rt_daemon_record_command(RT_ARGV("--module", "plain"), plain));
	RT_EXPECT_TEXT(rt_tree_text(rt_await_ended_trace(1)), RT_PLAIN_TREE);
	const char *script =
		"set -a; eval \"$(\"$0\" env --patch square --patch show)\"; exec \"$@\"";
	rt_test_output(rt_test_join(RT_ARGV("sh", "-c", script, RT_RINGTRACE), plain));
	RT_EXPECT_TEXT(rt_tree_text(rt_await_ended_trace(2)), "square\nsquare\nshow\n");
	rt_daemon_stop(daemon, SIGTERM);
}

Test(choice, native_code_is_added_under_dotnet)
{
	const char *program = rt_resident(RT_NEWEST_DOTNET);
	rt_build_library(
		&rt_hookless_toolchain, "bridge.c",
		rt_test_format("%.*slibbridge.so", (int)(basename(program) - program), program));
	const char *const *command = RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), program);
	const char *const *options =
		RT_ARGV("--only", "Orders.Native", "--only", "Orders.Visitor", "--patch", "visit");
	const char *expected =
		"Orders.Native 1\nOrders.Native;visit 1\nOrders.Native;visit;Orders.Visitor 2\n";
	const char *trace = rt_new_trace_path();
	struct rt_test_process *resident =
		rt_start_resident_by(rt_record_command(trace, options, command));
	const char *answer = rt_order(resident, "Native");
	rt_test_finish(resident);
	RT_EXPECT_TEXT(rt_merged_paths(trace), expected);

	resident = rt_start_resident_by(command);
	rt_order(resident, "Native");
	struct rt_attached attached = rt_attach(rt_test_pid(resident), options);
	RT_EXPECT_TEXT(rt_order(resident, "Native"), answer);
	RT_EXPECT_TEXT(rt_merged_paths(rt_detach(attached)), expected);
	RT_EXPECT_TEXT(rt_order(resident, "Native"), answer);
	rt_end_resident(resident);
}
