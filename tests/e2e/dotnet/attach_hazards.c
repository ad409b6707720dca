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

static struct rt_test_process *start_loading(int version, const char *place)
{
	const char *library = rt_dotnet_compile(version, "Awaited", RT_ARGV("Awaited.cs"),
						RT_ARGV("-target:library"));
	const char *directory = rt_copy_program(
		rt_dotnet_compile(version, "Loading", RT_ARGV("Loading.cs"),
				  RT_ARGV(rt_test_format("-reference:%s", library))));
	rt_test_output(RT_ARGV("cp", library, directory));
	struct rt_test_process *program = rt_test_start(RT_ARGV(
		rt_dotnet_host(version), rt_test_format("%s/Loading.dll", directory), place));
	RT_EXPECT_TEXT(rt_test_read_line(program), "ready");
	return program;
}

static struct rt_attached attach_to_inlined_method(struct rt_test_process *program)
{
	return rt_attach(rt_test_pid(program), RT_ARGV("--only", "Loading.Inner"));
}

static void expect_inlined_method_traced(struct rt_test_process *program,
					 struct rt_attached attached)
{
	RT_EXPECT_TEXT(rt_order(program, "again"), "1");
	RT_EXPECT_CONTAINS(rt_merged_paths(rt_detach(attached)), "Loading.Inner");
	expect_good_end(program);
}

Test(attach_hazards, dotnet_8_is_left_alone_for_as_long_as_an_inlining_waits_for_an_assembly)
{
	/* Only from the first attach on does the runtime tell of its compilations. */
	struct {
		const char *place, *order;
		bool is_told;
		struct rt_test_process *program, *ringtrace;
	} cases[] = {
		{"context", "go", .is_told = true},
		{"context", "go", .is_told = false},
		{"handler", "go", .is_told = false},
		{"context", "load first", .is_told = false},
		{"initializer", "load first", .is_told = false},
	};
	const size_t count = sizeof(cases) / sizeof(*cases);
	for (size_t i = 0; i < count; i++) {
		struct rt_test_process *program = cases[i].program =
			start_loading(8, cases[i].place);
		if (cases[i].is_told)
			attach_briefly(program, RT_ARGV("--only", "Loading.Main"));
		RT_EXPECT_TEXT(rt_order(program, cases[i].order), "busy");
		cases[i].ringtrace = rt_test_start(
			rt_attach_command(rt_test_path("refused %zu", i), rt_test_pid(program),
					  RT_ARGV("--for", "20ms", "--only", "Loading.Inner")));
	}
	for (size_t i = count; i-- > 0;) {
		struct rt_test_result refusal = rt_test_finish(cases[i].ringtrace);
		cr_expect_neq(refusal.status, 0);
		RT_EXPECT_CONTAINS(refusal.err, "it has been loading an assembly");
		struct rt_test_process *program = cases[i].program;
		RT_EXPECT_TEXT(rt_order(program, "go on"), "1");
		expect_inlined_method_traced(program, attach_to_inlined_method(program));
	}
}

Test(attach_hazards, dotnet_8_is_attached_to_once_an_inlining_has_its_assembly)
{
	for (int is_told = 0; is_told < 2; is_told++) {
		struct rt_test_process *program = start_loading(8, "context");
		if (is_told)
			attach_briefly(program, RT_ARGV("--only", "Loading.Main"));
		RT_EXPECT_TEXT(rt_order(program, "go"), "busy");
		rt_test_send(program, "go on soon\n");
		struct rt_attached attached = attach_to_inlined_method(program);
		RT_EXPECT_TEXT(rt_test_read_line(program), "1");
		expect_inlined_method_traced(program, attached);
	}
}

Test(attach_hazards, a_program_that_exits_while_an_attach_waits_for_its_load_ends_well)
{
	struct rt_test_process *program = start_loading(8, "context");
	RT_EXPECT_TEXT(rt_order(program, "go"), "busy");
	RT_EXPECT_TEXT(rt_order(program, "exit at an attach"), "listening");
	rt_test_run(rt_attach_command(rt_test_path("trace"), rt_test_pid(program),
				      RT_ARGV("--only", "Loading.Inner")));
	expect_good_end(program);
}

Test(attach_hazards, a_later_runtime_is_attached_to_while_an_inlining_waits_for_an_assembly)
{
	struct rt_test_process *program = start_loading(RT_NEWEST_DOTNET, "context");
	RT_EXPECT_TEXT(rt_order(program, "go"), "busy");
	struct rt_attached attached = attach_to_inlined_method(program);
	RT_EXPECT_TEXT(rt_order(program, "go on"), "1");
	expect_inlined_method_traced(program, attached);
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
