/* Programs that are in the middle of what the runtime's own faults make dangerous for an attach. */
#include <stdlib.h>

#include "e2e/dotnet/resident.h"
#include "support/files.h"

static struct rt_test_process *start(int version, const char *name, const char *greeting)
{
	const char *const *sources = RT_ARGV(rt_test_format("%s.cs", name));
	struct rt_test_process *program = rt_test_start(
		RT_ARGV(rt_dotnet_host(version), rt_dotnet_compile(version, name, sources, NULL)));
	RT_EXPECT_TEXT(rt_test_read_line(program), greeting);
	return program;
}

static void attach_briefly(struct rt_test_process *program, const char *const *options)
{
	rt_test_output(
		rt_attach_command(rt_test_path("trace"), rt_test_pid(program),
				  rt_test_join(RT_ARGV("--force", "--for", "20ms"), options)));
}

static void expect_good_end(struct rt_test_process *program)
{
	struct rt_test_result result = rt_test_finish(program);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_TEXT(result.out, "");
}

Test(attach_hazards, a_program_that_is_inlining_the_chosen_methods_goes_on)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		for (int i = 0; i < rt_soak_count(3, 50); i++) {
			struct rt_test_process *program = start(version, "Compiling", "busy");
			attach_briefly(program, RT_ARGV("--only", "Compiling.One"));
			attach_briefly(program, NULL);
			expect_good_end(program);
		}
	}
}

Test(attach_hazards, a_method_whose_inlining_waits_for_an_assembly_is_traced)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *program = start(version, "Resolving", "ready");
		/* Only from the first attach on does the runtime tell of its compilations. */
		attach_briefly(program, RT_ARGV("--only", "Resolving.Main"));
		RT_EXPECT_TEXT(rt_order(program, "go"), "busy");
		struct rt_attached attached =
			rt_attach(rt_test_pid(program), RT_ARGV("--only", "Resolving.Inner"));
		RT_EXPECT_TEXT(rt_test_read_line(program), "1");
		RT_EXPECT_TEXT(rt_order(program, "again"), "1");
		RT_EXPECT_CONTAINS(rt_merged_paths(rt_detach(attached)), "Resolving.Inner");
		expect_good_end(program);
	}
}

Test(attach_hazards, a_program_that_is_reading_a_chosen_assemblys_metadata_goes_on)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *program = start(version, "Reflecting", "busy");
		attach_briefly(program, RT_ARGV("--module", "System.Private.Xml", "--only",
						"*.XmlDocument.Load"));
		expect_good_end(program);
	}
}
