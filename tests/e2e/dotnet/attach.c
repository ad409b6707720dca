/* What a recording of a running program holds, and what it leaves behind. */
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

#define EXACT "--budget", "off"
#define SUM "1998004"
#define SUM_PATHS                                               \
	"Resident.Main 0\n"                                     \
	"Resident.Main;Orders.Sum 1\n"                          \
	"Resident.Main;Orders.Sum;Work.Sum 1\n"                 \
	"Resident.Main;Orders.Sum;Work.Sum;Box<int>.Get 1000\n" \
	"Resident.Main;Orders.Sum;Work.Sum;Box<string>.Get 1\n" \
	"Resident.Main;Orders.Sum;Work.Sum;Work.Tiny 1000\n"

static const char *trace_order(struct rt_test_process *resident, const char *const *options,
			       const char *method, const char *result)
{
	struct rt_attached attached =
		rt_attach(rt_test_pid(resident), rt_test_join(RT_ARGV(EXACT), options));
	RT_EXPECT_TEXT(rt_order(resident, method), result);
	const char *trace = rt_detach(attached);
	rt_expect_nothing_lost(trace);
	return trace;
}

Test(attach, counts_are_exact_for_methods_that_were_compiled_or_inlined)
{
	RT_EACH_DOTNET (version) {
		RT_EACH_JIT_MODE (mode) {
			struct rt_test_process *resident = rt_start_resident(version);
			RT_EXPECT_TEXT(rt_order(resident, "Sum"), SUM);
			RT_EXPECT_TEXT(rt_merged_paths(trace_order(resident, NULL, "Sum", SUM)),
				       SUM_PATHS);
			/* Now the callers are not chosen, and still have these inlined. */
			const char *const *only =
				RT_ARGV("--only", "*.Tiny", "--only", "Box<int>.Get");
			RT_EXPECT_TEXT(rt_merged_paths(trace_order(resident, only, "Sum", SUM)),
				       "Box<int>.Get 1000\nWork.Tiny 1000\n");
			rt_end_resident(resident);
		}
	}
}

Test(attach, precompiled_code_is_counted_as_it_is_from_a_launch)
{
	/* Each pattern must match something before System.Private.Uri is loaded. */
	const char *const *options = RT_ARGV("--module", "*.[CU][or][ni]*", "--only", "*.get_Is*",
					     "--skip", "System.Console*");
	RT_EACH_DOTNET (version) {
		/* With no locale, the runtime loads ICU while it is being instrumented. */
		const char *const *command =
			RT_ARGV("env", "-u", "LANG", "-u", "LC_ALL", "-u", "LC_MESSAGES",
				rt_dotnet_host(version), rt_resident(version));
		const char *launched = rt_new_trace_path();
		struct rt_test_process *resident =
			rt_start_resident_by(rt_record_command(launched, options, command));
		rt_order(resident, "Parse");
		rt_test_finish(resident);
		const char *expected = rt_merged_paths(launched);
		cr_assert(strstr(expected, "System.Uri.get_IsDosPath"), "%s", expected);

		for (int is_loaded = 0; is_loaded < 2; is_loaded++) {
			resident = rt_start_resident_by(command);
			if (is_loaded)
				rt_order(resident, "Parse");
			RT_EXPECT_TEXT(
				rt_merged_paths(trace_order(resident, options, "Parse", "/b?c")),
				expected);
			rt_end_resident(resident);
		}
	}
}

Test(attach, an_assembly_that_loads_meanwhile_is_traced_or_listed)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		rt_expect_counts(trace_order(resident, NULL, "Load", "9"), "Hello.Square 1\n");
		const char *trace = trace_order(resident, NULL, "LoadCollectible", "9");
		const char *info = rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace));
		cr_expect(strstr(info, "Hello.dll") && strstr(info, "can be unloaded"), "%s", info);
		rt_end_resident(resident);
	}
}

Test(attach, the_core_library_of_dotnet_9_is_listed_as_it_would_crash)
{
	struct rt_test_process *resident = rt_start_resident(9);
	const char *trace = trace_order(resident,
					RT_ARGV("--module", "System.Private.CoreLib", "--only",
						"*CastHelpers*", "--only", "Orders.Spin"),
					"Spin", "inlined");
	RT_EXPECT_CONTAINS(rt_test_output(RT_ARGV(RT_RINGTRACE, "info", trace)),
			   ".NET 9 can crash");
	rt_end_resident(resident);
}

Test(attach, native_hooks_are_in_the_same_tree)
{
	RT_EACH_DOTNET (version) {
		const char *assembly = rt_resident(version);
		rt_build_library(
			rt_usual_toolchain, "bridge.c",
			rt_test_format("%s/libbridge.so", dirname(rt_test_format("%s", assembly))));
		struct rt_test_process *resident =
			rt_start_resident_by(RT_ARGV(rt_dotnet_host(version), assembly));
		/* The library is loaded during the first recording, and before the second. */
		for (int round = 0; round < 2; round++)
			RT_EXPECT_TEXT(
				rt_merged_paths(trace_order(resident, NULL, "Native", "6")),
				"Resident.Main 0\n"
				"Resident.Main;Orders.Native 1\n"
				"Resident.Main;Orders.Native;visit 1\n"
				"Resident.Main;Orders.Native;visit;Orders.Visitor 2\n"
				"Resident.Main;Orders.Native;visit;Orders.Visitor;twice 2\n");
		RT_EXPECT_TEXT(rt_order(resident, "Native"), "6");
		rt_end_resident(resident);
	}
}

Test(attach, an_exception_keeps_its_line_and_its_type_in_each_recording)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		const char *line = rt_order(resident, "Throw");
		for (int round = 0; round < 2; round++) {
			const char *trace = trace_order(resident, NULL, "Throw", line);
			const char *replay = rt_test_output(RT_ARGV(RT_RINGTRACE, "replay", trace));
			cr_expect(strstr(replay, "System.FormatException"), "%s", replay);
		}
		rt_end_resident(resident);
	}
}

Test(attach, a_frame_from_an_earlier_recording_is_only_a_caller)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		trace_order(resident, NULL, "Hold", "held");
		const char *const *only =
			RT_ARGV("--only", "Work.Hold", "--only", "Work.Sum", "--only", "Work.Fail");
		RT_EXPECT_TEXT(rt_merged_paths(trace_order(resident, only, "Release", "released")),
			       "Work.Hold<T> 0\n"
			       "Work.Hold<T>;Work.Fail 1\n"
			       "Work.Hold<T>;Work.Sum 1\n");
		rt_end_resident(resident);
	}
}

Test(attach, a_caller_that_has_returned_adopts_no_deeper_call)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		rt_order(resident, "Hold");
		const char *const *only = RT_ARGV("--only", "Work.Hold", "--only", "Work.Fail",
						  "--only", "Work.Share");
		RT_EXPECT_TEXT(rt_merged_paths(trace_order(resident, only, "Release", "released")),
			       "Work.Hold<T> 0\n"
			       "Work.Hold<T>;Work.Fail 1\n"
			       "Work.Share 1\n");
		rt_end_resident(resident);
	}
}

Test(attach, every_way_of_ending_brings_back_the_inlined_code)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	const char *const *only = RT_ARGV("--only", "Work.Divide");
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		pid_t pid = rt_test_pid(resident);
		RT_EXPECT_TEXT(rt_order(resident, "Divider"), "Share");
		trace_order(resident, only, "Divider", "Divide");
		RT_EXPECT_TEXT(rt_order(resident, "Divider"), "Share");

		rt_test_output(
			rt_attach_command(rt_new_trace_path(), pid, RT_ARGV("--for", "10ms")));
		RT_EXPECT_TEXT(rt_order(resident, "Divider"), "Share");

		struct rt_attached attached = rt_attach(pid, only);
		RT_EXPECT_TEXT(rt_order(resident, "Divider"), "Divide");
		kill(rt_test_pid(attached.ringtrace), SIGKILL);
		rt_test_finish(attached.ringtrace);
		RT_EXPECT_TEXT(rt_order(resident, "Spin"), "inlined");
		rt_end_resident(resident);
	}
}

Test(attach, a_muted_method_is_inlined_again_while_the_recording_goes_on)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		/* The runtime compiles again only the callers that have had it inlined. */
		RT_EXPECT_TEXT(rt_order(resident, "Spin"), "inlined");
		struct rt_attached attached = rt_attach(rt_test_pid(resident), NULL);
		RT_EXPECT_TEXT(rt_order(resident, "Spin"), "inlined");
		rt_order(resident, "Throw");
		rt_expect_counts(rt_detach(attached), "Orders.Throw 1\n");
		rt_end_resident(resident);
	}
}

Test(attach, a_method_that_proves_hot_just_before_an_attach_is_still_optimized)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		RT_EXPECT_TEXT(rt_order(resident, "Ripen"), "ripe");
		trace_order(resident, RT_ARGV("--only", "Work.Share"), "Cool", "inlined");
		rt_end_resident(resident);
	}
}

Test(attach, a_method_that_proves_hot_just_before_a_detach_is_still_optimized)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		trace_order(resident, RT_ARGV("--only", "Work.Share"), "Ripen", "ripe");
		RT_EXPECT_TEXT(rt_order(resident, "Cool"), "inlined");
		rt_end_resident(resident);
	}
}

Test(attach, small_muted_methods_are_inlined_though_generic_or_without_a_profile)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		struct rt_attached attached = rt_attach(rt_test_pid(resident), NULL);
		RT_EXPECT_TEXT(rt_order(resident, "Heat"), "inlined");
		const char *info =
			rt_test_output(RT_ARGV(RT_RINGTRACE, "info", rt_detach(attached)));
		RT_EXPECT_CONTAINS(info, "Work.Quotient<T>");
		RT_EXPECT_TEXT(rt_order(resident, "Flags"), "IL");
		rt_end_resident(resident);
	}
}

/* The runtime calls the handler on the agent's thread, as each session starts and as it stops. */
Test(attach, a_handler_of_the_runtimes_event_source_runs_as_on_any_thread)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		RT_EXPECT_TEXT(rt_order(resident, "Listen"), "0");
		trace_order(resident, NULL, "Heard", "1");
		RT_EXPECT_TEXT(rt_order(resident, "Heard"), "2");
		rt_end_resident(resident);
	}
}

Test(attach, a_program_that_outlived_its_launch_can_be_attached_to)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *launch = rt_start_resident_by(
			rt_record_command(rt_new_trace_path(), NULL,
					  RT_ARGV(rt_dotnet_host(version), rt_resident(version))));
		pid_t pid = (pid_t)strtol(rt_order(launch, "Pid"), NULL, 10);
		const char *line = rt_order(launch, "Throw");
		rt_order(launch, "Sum");
		rt_expect_refusal(rt_test_run(rt_attach_command(rt_new_trace_path(), pid, NULL)), 1,
				  RT_ARGV("another ringtrace"));
		kill(rt_test_pid(launch), SIGKILL);
		waitid(P_PID, rt_test_pid(launch), &(siginfo_t){0}, WEXITED | WNOWAIT);

		struct rt_attached attached =
			rt_attach(pid, RT_ARGV(EXACT, "--skip", "*.Throw", "--skip", "*.Fail"));
		RT_EXPECT_TEXT(rt_order(launch, "Sum"), SUM);
		RT_EXPECT_TEXT(rt_order(launch, "Throw"), line);
		RT_EXPECT_TEXT(rt_merged_paths(rt_detach(attached)), SUM_PATHS);
		rt_test_finish(launch);
	}
}

Test(attach, a_program_that_ends_meanwhile_ends_the_command)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *resident = rt_start_resident(version);
		struct rt_attached attached = rt_attach(rt_test_pid(resident), RT_ARGV(EXACT));
		rt_order(resident, "Sum");
		rt_end_resident(resident);
		cr_expect_eq(rt_test_finish(attached.ringtrace).status, 0);
		RT_EXPECT_TEXT(rt_merged_paths(attached.trace), SUM_PATHS);
	}
}
