/* Each reason for having no lines gets a message of its own. */
#include <errno.h>

#include "fixture.h"
#include "support/files.h"

static struct rt_sample build(const char *optimize)
{
	struct rt_sample sample = rt_sample_varied(RT_NEWEST_DOTNET, optimize, "-debug:portable");
	sample.path = "/srv/Shop.dll";
	return sample;
}

static void expect_refusal(const struct rt_sample *sample, int code, const char *message)
{
	struct rt_answer answer = rt_sample_read(sample);
	RT_EXPECT_TEXT(answer.text, message);
	cr_expect_eq(answer.code, code);
}

Test(refusals, a_missing_pdb_has_the_code_enoent)
{
	struct rt_sample own = build("-optimize+");
	struct rt_sample framework = rt_sample_of(rt_test_format(
		"%s/System.Private.CoreLib.dll", rt_dotnet_framework(RT_OLDEST_DOTNET)));
	own.pdb = framework.pdb = NULL;
	framework.path = own.path;
	const char *message =
		"/srv/Shop.dll has no PDB; to get source lines, put its PDB beside it "
		"or build it with <DebugType>embedded</DebugType>";
	expect_refusal(&own, ENOENT, message);
	expect_refusal(&framework, ENOENT, message);
}

Test(refusals, a_pdb_from_another_build_is_not_used)
{
	struct rt_sample sample = build("-optimize+");
	sample.pdb = build("-optimize-").pdb;
	expect_refusal(&sample, 0,
		       "the PDB of /srv/Shop.dll is from another build; to get source lines, "
		       "deploy the assembly and its PDB from the same build");
}

/* The compiler writes that format only on Windows, so this is its signature alone. */
Test(refusals, a_windows_pdb_is_named_as_one)
{
	struct rt_sample sample = build("-optimize+");
	sample.pdb = rt_test_path("Shop.pdb");
	rt_test_write_text(sample.pdb, "Microsoft C/C++ MSF 7.00\r\n\032DS");
	expect_refusal(&sample, 0,
		       "the PDB of /srv/Shop.dll is in the Windows format; to get source lines, "
		       "build it with <DebugType>portable</DebugType>");
}

Test(refusals, an_assembly_replaced_along_with_its_pdb_is_not_used)
{
	struct rt_sample sample = build("-optimize+"), newer = build("-optimize-");
	sample.file = newer.file;
	sample.pdb = newer.pdb;
	expect_refusal(&sample, 0,
		       "/srv/Shop.dll was replaced after the program loaded it; to get source "
		       "lines, restart the program");
}

Test(refusals, an_assembly_with_no_file_says_so)
{
	expect_refusal(&(struct rt_sample){.path = "/srv/Shop.dll"}, 0,
		       "/srv/Shop.dll has no file that can be opened; to get source lines, load it "
		       "from a file that stays in place while the program runs");
}

Test(refusals, a_program_that_does_not_hold_the_assembly_says_so)
{
	struct rt_sample sample = build("-optimize+");
	sample.file = rt_sample_bundle(RT_NEWEST_DOTNET, "apphost", "None",
				       RT_ARGV(sample.file, "hop.dll"));
	expect_refusal(&sample, 0,
		       "cannot read /srv/Shop.dll: the single-file program does not hold it; build "
		       "or deploy it again to get source lines");
	sample.file = rt_dotnet_host(RT_NEWEST_DOTNET);
	expect_refusal(&sample, 0,
		       "cannot read /srv/Shop.dll: it is neither an assembly nor a single-file "
		       "program; build or deploy it again to get source lines");
}
