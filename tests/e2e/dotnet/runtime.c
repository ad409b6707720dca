/* Counts stay exact, whatever the runtime does with a method or with its assembly. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "e2e/dotnet/programs.h"

Test(runtime, a_method_has_one_probe_through_tiers_profiling_and_on_stack_replacement)
{
	RT_EACH_DOTNET (version)
		rt_expect_own_counts(RT_ARGV("--only", "Jit.*"),
				     rt_scenario(version, RT_ARGV("Jit.Tiers")));
}

Test(runtime, a_method_that_would_be_inlined_is_counted)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_scenario(version, RT_ARGV("Jit.Inlined"));
		rt_expect_command_paths(RT_ARGV("--only", "Jit.Leaf"), command, "Jit.Leaf 3000\n");
		rt_expect_command_paths(RT_ARGV("--only", "Jit.*"), command,
					"Jit.Inlined 1\n"
					"Jit.Inlined;Jit.Hot 1000\n"
					"Jit.Inlined;Jit.Hot;Jit.Leaf 3000\n");
	}
}

Test(runtime, threads_may_race_to_compile_a_method_and_its_instantiations)
{
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_scenario(version, RT_ARGV("Jit.Race"));
		RT_EACH_JIT_MODE (mode)
			rt_expect_command_paths(NULL, command,
						"Program.Main 1\n"
						"Program.Main;Jit.Race 1\n"
						"Program.Main;Jit.Race;Jit.OnThreads 1\n"
						"Jit.Racer 8\n"
						"Jit.Racer;Jit.Same<int> 8\n"
						"Jit.Racer;Jit.Same<long> 8\n"
						"Jit.Racer;Jit.Same<string> 8\n"
						"Jit.Racer;Jit.Same<object> 8\n"
						"Jit.Racer;Jit.Same<double> 8\n");
	}
}

Test(runtime, the_server_collector_may_move_objects_while_probes_wait)
{
	setenv("DOTNET_gcServer", "1", 1);
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_TINY_RING, rt_scenario(version, RT_ARGV("Jit.Garbage")),
					"Program.Main 1\n"
					"Program.Main;Jit.Garbage 1\n"
					"Program.Main;Jit.Garbage;Jit.OnThreads 1\n"
					"Jit.Litter 8\n"
					"Jit.Litter;Jit.Allocate 80000\n"
					"Jit.Litter;Jit.Same<byte[]> 80000\n");
}

/* A probe that held up the GC would do so until it gave up on the collector, and lost events. */
Test(runtime, garbage_is_collected_while_a_probe_waits_on_a_full_ring)
{
	RT_EACH_DOTNET (version) {
		const char *trace = rt_new_trace_path();
		struct rt_test_process *record = rt_test_start(rt_record_command(
			trace, RT_ARGV("--ring-size", "64K", "--only", "Jit.Leaf"),
			rt_scenario(version, RT_ARGV("Jit.FullRing"))));
		RT_EXPECT_TEXT(rt_test_read_line(record), "waiting");
		rt_test_suspend(record);
		rt_test_send(record, "go\n");
		RT_EXPECT_TEXT(rt_test_read_line(record), "collected");
		kill(rt_test_pid(record), SIGCONT);
		cr_expect_eq(rt_test_finish(record).status, 0);
		RT_EXPECT_TEXT(rt_merged_paths(trace), "Jit.Leaf 1000001\n");
		rt_expect_nothing_lost(trace);
	}
}

static const char *plugin(const char *name, const char *define)
{
	return rt_dotnet_compile(RT_OLDEST_DOTNET, name, RT_ARGV("Plugin.cs"),
				 RT_ARGV("-target:library", define));
}

#define FIRST_PLUGIN plugin("First", "-define:FIRST")
#define USE_OF(name)                   \
	"  Loads.Use\n"                \
	"    " name ".Plugin.Run\n"    \
	"      " name ".Plugin.Step\n" \
	"    Loads.NameOf<" name ".Plugin>\n"

/* The runtime may give the next assembly the addresses of the last. */
Test(loading, a_collectible_assembly_unloads_and_the_next_has_its_own_names)
{
	const char *first = FIRST_PLUGIN, *second = plugin("Second", "-define:SECOND");
	const char *const *words = RT_ARGV("Loads.Unload", first, second, first, second);
	RT_EACH_DOTNET (version) {
		cr_expect(!strstr(rt_test_output(rt_scenario(version, words)), "still loaded"));
		rt_expect_scenario_tree(version, words,
					"Loads.Unload\n" USE_OF("First") USE_OF("Second")
						USE_OF("First") USE_OF("Second"));
	}
}

Test(loading, an_assembly_in_two_contexts_has_one_row_for_a_method)
{
	const char *first = FIRST_PLUGIN;
	RT_EACH_DOTNET (version)
		rt_expect_counts(
			rt_expect_scenario_tree(version, RT_ARGV("Loads.Keep", first, first),
						"Loads.Keep\n" USE_OF("First") USE_OF("First")),
			"First.Plugin.Run 2\n"
			"First.Plugin.Step 2\n");
}

Test(loading, an_assembly_needs_no_file)
{
	RT_EACH_DOTNET (version)
		rt_expect_scenario_tree(version, RT_ARGV("Loads.FromBytes", FIRST_PLUGIN),
					"Loads.FromBytes\n"
					"  First.Plugin.Run\n"
					"    First.Plugin.Step\n");
}

Test(loading, dynamic_methods_run_as_they_were_and_their_callees_are_counted)
{
	rt_expect_managed_tree("Loads.Dynamic\n"
			       "  Loads.CallLeaf\n"
			       "  Loads.Leaf\n"
			       "  Loads.Leaf\n"
			       "  Loads.CallLeaf\n"
			       "  Loads.Leaf\n");
}
