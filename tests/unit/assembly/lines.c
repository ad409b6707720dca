/* Every sequence point, and every method's first line, is the one that System.Reflection.Metadata
 * finds. */
#include <stdio.h>

#include "fixture.h"
#include "support/command.h"
#include "support/files.h"

static void expect_agreement_of_builds(const char *optimize, const char *debug)
{
	RT_EACH_DOTNET (version) {
		struct rt_sample sample = rt_sample_varied(version, optimize, debug);
		RT_EXPECT_CONTAINS(sample.lines, " /données/größe/日本語.cs:200\n");
		rt_sample_expect_agreement(&sample);
	}
}

Test(lines, agree_in_debug_and_release_with_a_pdb_beside)
{
	expect_agreement_of_builds("-optimize-", "-debug:portable");
	expect_agreement_of_builds("-optimize+", "-debug:portable");
}

Test(lines, agree_in_debug_and_release_with_an_embedded_pdb)
{
	expect_agreement_of_builds("-optimize-", "-debug:embedded");
	expect_agreement_of_builds("-optimize+", "-debug:embedded");
}

Test(lines, agree_in_a_ready_to_run_image)
{
	struct rt_sample sample = rt_sample_ready_to_run();
	rt_sample_expect_agreement(&sample);
}

Test(lines, an_async_method_begins_where_its_state_machine_does)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize+", "-debug:portable");
	int count = 0;
	for (const char *at = rt_sample_read(&sample).text; (at = strstr(at, "async.cs:1000\n"));
	     at++)
		count++;
	cr_expect_eq(count, 2);
}

Test(lines, a_method_that_the_pdb_does_not_list_has_no_source)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize+", "-debug:portable");
	sample.method_count++;
	sample.lines = rt_test_format("%s:0\n", sample.lines);
	rt_sample_expect_agreement(&sample);
}

Test(lines, an_embedded_pdb_is_preferred_to_a_stale_one)
{
	struct rt_sample sample =
		rt_sample_varied(RT_NEWEST_DOTNET, "-optimize+", "-debug:embedded");
	sample.pdb = rt_sample_varied(RT_NEWEST_DOTNET, "-optimize-", "-debug:portable").pdb;
	rt_sample_expect_agreement(&sample);
}

/* Over 65,536 methods, documents, variables and constants, in a shape that compiles quickly. */
static const char *write_large_program(void)
{
	enum {
		GROUPS = 260,
		EACH = 256
	};
	const char *path = rt_test_path("Large.cs");
	FILE *out = fopen(path, "we");
	cr_assert(out);
	for (int group = 0; group < GROUPS; group++) {
		fprintf(out, "abstract class C%d {\n", group);
		for (int i = 0; i < EACH; i++)
			fprintf(out, "public abstract void M%d();\n", i);
		fputs("System.Collections.IEnumerable Items() { yield break; }\nvoid Locals() {\n",
		      out);
		for (int i = 0; i < EACH; i++)
			fprintf(out, "#line %d \"/%d/%d.cs\"\nint v%d_%d = 0; const int c%d = 0;\n",
				i + 1, group, i, group, i, i);
		fputs("} }\n", out);
	}
	cr_assert_eq(fclose(out), 0);
	return path;
}

Test(lines, agree_where_indexes_take_four_bytes)
{
	const char *assembly = rt_test_path("Large.dll");
	rt_test_output(
		rt_test_join(rt_dotnet_compiler(RT_NEWEST_DOTNET),
			     RT_ARGV("-optimize-", "-target:library", "-warn:0",
				     rt_test_format("-out:%s", assembly), write_large_program())));
	struct rt_sample sample = rt_sample_of(assembly);
	cr_assert_gt(sample.method_count, UINT16_MAX);
	rt_sample_expect_agreement(&sample);
}

/* The bundle holds two builds under one name, so that only the whole path tells them apart. */
static void expect_agreement_in_bundles(const char *host, const char *options, bool pdb_is_inside)
{
	RT_EACH_DOTNET (version) {
		struct rt_sample top = rt_sample_varied(version, "-optimize+", "-debug:portable");
		struct rt_sample deep = rt_sample_varied(version, "-optimize-", "-debug:embedded");
		/* Its length takes two bytes in the manifest. */
		const char *deep_path = rt_test_format("%0150d/Varied.dll", 0);
		top.file = deep.file =
			rt_sample_bundle(version, host, options,
					 RT_ARGV(top.file, "Varied.dll", top.pdb, "Varied.pdb",
						 deep.file, deep_path));
		top.path = "/srv/Varied.dll";
		deep.path = rt_test_format("/srv/%s", deep_path);
		if (pdb_is_inside)
			top.pdb = NULL;
		rt_sample_expect_agreement(&top);
		rt_sample_expect_agreement(&deep);
	}
}

Test(lines, agree_in_a_bundle_with_a_pdb_beside)
{
	expect_agreement_in_bundles("apphost", "None", false);
}

Test(lines, agree_in_a_bundle_with_a_pdb_inside)
{
	expect_agreement_in_bundles("apphost", "BundleSymbolFiles", true);
}

Test(lines, agree_in_a_compressed_self_contained_bundle)
{
	expect_agreement_in_bundles("singlefilehost", "BundleSymbolFiles,EnableCompression", true);
}
