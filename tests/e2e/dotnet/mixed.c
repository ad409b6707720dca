/* Managed and native calls are one tree. */
#include "e2e/dotnet/programs.h"

static const char *const *with_bridge(int version, const struct rt_toolchain *toolchain,
				      const char *method)
{
	const char *directory = rt_copy_program(rt_scenarios(version));
	rt_build_library(toolchain, "bridge.c", rt_test_format("%s/libbridge.so", directory));
	return rt_test_join(RT_ARGV(rt_dotnet_host(version),
				    rt_test_format("%s/Scenarios.dll", directory), method),
			    NULL);
}

static void expect_mixed_tree(const char *method, const char *calls)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = with_bridge(version, rt_usual_toolchain, method);
		RT_EACH_JIT_MODE (mode)
			rt_expect_command_tree(
				command, rt_test_format("Program.Main\n  %s\n%s", method, calls));
	}
}

Test(mixed, a_callback_nests_within_the_native_call_that_made_it)
{
	expect_mixed_tree("Mixed.Callback", "    visit\n"
					    "      Mixed.Visitor\n"
					    "        twice\n"
					    "      Mixed.Visitor\n"
					    "        twice\n");
}

Test(mixed, a_method_ends_the_time_after_a_native_tail_call)
{
	const char *calls = "    magnitude\n"
			    "    magnitude [tail call or caller] (tail_call)\n"
			    "    Mixed.Halve\n";
	rt_expect_command_tree(with_bridge(RT_NEWEST_DOTNET, rt_penter_toolchain, "Mixed.Jump"),
			       rt_test_format("Program.Main\n  Mixed.Jump\n%s%s", calls, calls));
}

Test(mixed, each_row_names_its_runtime)
{
	const char *const *command =
		with_bridge(RT_NEWEST_DOTNET, rt_usual_toolchain, "Mixed.Callback");
	json_object *report = rt_ask("report", rt_record(NULL, command).trace, NULL);
	RT_EXPECT_TEXT(rt_test_json_string(rt_function(report, "visit"), "runtime"), "native");
	RT_EXPECT_TEXT(rt_test_json_string(rt_function(report, "Mixed.Visitor"), "runtime"), "clr");
}

Test(mixed, a_callback_may_come_on_a_native_thread)
{
	expect_mixed_tree("Mixed.NativeThread", "    visit_on_thread\n"
						"-- thread\n"
						"run_errand\n"
						"  Mixed.Visitor\n"
						"    twice\n");
}

Test(mixed, an_exception_within_a_callback_leaves_the_native_frames_open)
{
	expect_mixed_tree("Mixed.Caught", "    visit\n"
					  "      Mixed.Careful\n"
					  "        Mixed.Fail (thrown)\n"
					  "        twice\n");
}

Test(mixed, an_exception_that_reaches_a_native_frame_ends_the_program_as_usual)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(NULL,
					with_bridge(version, rt_usual_toolchain, "Mixed.Escapes"),
					"Program.Main 1\n"
					"Program.Main;Mixed.Escapes 1\n"
					"Program.Main;Mixed.Escapes;visit 1\n"
					"Program.Main;Mixed.Escapes;visit;Mixed.Careless 1\n");
}

Test(mixed, probes_keep_the_error_of_the_last_native_call)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(
			RT_TINY_RING,
			with_bridge(version, &rt_hookless_toolchain, "Mixed.LastError"),
			"Program.Main 1\n"
			"Program.Main;Mixed.LastError 1\n"
			"Program.Main;Mixed.LastError;Mixed.SetError 1000\n");
}
