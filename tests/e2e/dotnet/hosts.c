/* However an application is started, its own methods are traced, and no others. */
#include <libgen.h>
#include <stdlib.h>

#include "e2e/dotnet/programs.h"
#include "e2e/stacks/standing.h"
#include "support/files.h"

#define FRAMEWORK "shared/Microsoft.NETCore.App"

static void copy_files(const char *const *files, const char *directory)
{
	rt_test_output(rt_test_join(RT_ARGV("cp", "-t", directory), files));
}

/* `host` is a file of the SDK's host pack. With `bundle`, a single file is made there. */
static const char *publish(int version, const char *host, const char *directory, const char *bundle)
{
	const char *library =
		rt_test_format("%s/Microsoft.NET.HostModel.dll", rt_dotnet_sdk(version));
	const char *publisher = rt_copy_program(
		rt_dotnet_compile(version, "Publish", RT_ARGV("Publish.cs"),
				  RT_ARGV(rt_test_format("-reference:%s", library))));
	copy_files(RT_ARGV(library), publisher);
	const char *template = rt_dotnet_files(version, "packs/*.App.Host.*",
					       rt_test_format("runtimes/*/native/%s", host))[0];
	rt_test_output(RT_ARGV(rt_dotnet_host(version), rt_test_format("%s/Publish.dll", publisher),
			       template, directory, "Hello", bundle));
	return rt_test_format("%s/Hello", bundle ? bundle : directory);
}

static void mark_self_contained(int version, const char *directory)
{
	rt_test_write_text(
		rt_test_format("%s/Hello.runtimeconfig.json", directory),
		rt_test_format("{\"runtimeOptions\": {\"includedFrameworks\": [{\"name\": "
			       "\"Microsoft.NETCore.App\", \"version\": \"%d.0.0\"}]}}",
			       version));
}

static const char *with_framework(int version, const char *hello)
{
	const char *directory = rt_copy_program(hello);
	copy_files(rt_dotnet_files(version, FRAMEWORK, "*.dll"), directory);
	mark_self_contained(version, directory);
	return directory;
}

static void expect_hello_with_lines(const char *const *command)
{
	const char *trace = rt_record_unharmed(NULL, command).trace;
	RT_EXPECT_TEXT(rt_tree_text(trace), RT_HELLO_TREE);
	RT_EXPECT_CONTAINS(
		rt_test_json_string(rt_function(rt_ask("report", trace, NULL), "Hello.Main"),
				    "file"),
		"/Hello.cs");
}

Test(hosts, an_apphost)
{
	RT_EACH_DOTNET (version) {
		setenv("DOTNET_ROOT", rt_dotnet_root(version), 1);
		const char *directory = rt_copy_program(rt_hello(version));
		expect_hello_with_lines(RT_ARGV(publish(version, "apphost", directory, NULL)));
	}
}

Test(hosts, a_self_contained_application)
{
	RT_EACH_DOTNET (version) {
		const char *directory = with_framework(version, rt_hello(version));
		copy_files(rt_dotnet_files(version, FRAMEWORK, "*.so"), directory);
		copy_files(rt_dotnet_files(version, "host/fxr", "*.so"), directory);
		expect_hello_with_lines(RT_ARGV(publish(version, "apphost", directory, NULL)));
	}
}

/* Leaves only the executable and the PDB beside it. */
static const char *single_file(int version, const char *host, const char *directory)
{
	const char *bundle = rt_test_path("bundle-%d", version);
	const char *executable = publish(version, host, directory, bundle);
	copy_files(RT_ARGV(rt_test_format("%s/Hello.pdb", directory)), bundle);
	rt_test_output(RT_ARGV("rm", "-r", directory));
	return executable;
}

Test(hosts, a_single_file_on_the_shared_framework)
{
	RT_EACH_DOTNET (version) {
		setenv("DOTNET_ROOT", rt_dotnet_root(version), 1);
		expect_hello_with_lines(RT_ARGV(
			single_file(version, "apphost", rt_copy_program(rt_hello(version)))));
	}
}

Test(hosts, a_single_file_with_its_runtime)
{
	RT_EACH_DOTNET (version)
		expect_hello_with_lines(RT_ARGV(single_file(
			version, "singlefilehost", with_framework(version, rt_hello(version)))));
}

Test(hosts, a_single_file_shows_a_thread_in_the_native_libraries_that_it_holds)
{
	const int version = RT_NEWEST_DOTNET;
	const char *spinning = rt_dotnet_compile(version, "Hello", RT_ARGV("Spinning.cs"), NULL);
	struct rt_test_process *process = rt_test_start(
		RT_ARGV(single_file(version, "singlefilehost", with_framework(version, spinning))));
	rt_test_send(process, "Compress\n");
	rt_test_read_line(process);
	/* It says so just before it calls Brotli, and each call takes seconds. */
	const char *module = "";
	for (int tries = 0; tries < 20 && strcmp(module, "Hello") != 0; tries++) {
		json_object *stacks = rt_stacks_of(rt_test_pid(process));
		json_object *thread = rt_test_json_find(stacks, "threads", "name", "spinning");
		module = rt_test_json_string(rt_test_json_at(thread, "frames", 0), "module");
	}
	RT_EXPECT_TEXT(module, "Hello");
	cr_assert_eq(rt_test_finish(process).status, 0);
}

/* Later SDKs fetch their trimmer from NuGet. The old one's removes what ICU needs. */
Test(hosts, a_trimmed_application)
{
	setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1", 1);
	const char *trimmer = rt_dotnet_files(RT_TOO_OLD_DOTNET, "sdk",
					      "Sdks/*.ILLink.Tasks/tools/*/illink.dll")[0];
	RT_EACH_DOTNET (version) {
		const char *whole =
			rt_dotnet_compile(version, "Hello", RT_ARGV("Trimmed.cs"), NULL);
		const char *directory = rt_test_path("trimmed-%d", version);
		rt_test_output(RT_ARGV(rt_dotnet_host(RT_TOO_OLD_DOTNET), trimmer, "-a", whole,
				       "entrypoint", "-d", rt_dotnet_framework(version), "--action",
				       "link", "--skip-unresolved", "true", "-b", "-out",
				       directory));
		mark_self_contained(version, directory);
		rt_expect_command_tree(RT_ARGV(single_file(version, "singlefilehost", directory)),
				       "Trimmed.Main\n"
				       "  Trimmed.Refuse<string> (thrown)\n");
	}
}

Test(hosts, a_child_application_is_traced_too)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_tree(
			rt_scenario(version, RT_ARGV("Loads.Child", rt_hello(version))),
			"Program.Main\n"
			"  Loads.Child\n"
			"    Loads.Leaf\n"
			"-- process\n" RT_HELLO_TREE);
}

Test(hosts, a_private_tmp)
{
	/* The checkout and .NET may lie under /tmp themselves, so they are carried over. */
	const char *script = "new=$0 checkout=$1 build=$2 root=$3; shift 3\n"
			     "mkdir -p \"$new\"; mount -t tmpfs private \"$new\"\n"
			     "for kept in \"$checkout\" \"$build\" \"$root\"; do\n"
			     "  case $kept in /tmp/*) mount -o bind,X-mount.mkdir \"$kept\" "
			     "\"$new${kept#/tmp}\"; esac\n"
			     "done\n"
			     "mount --rbind \"$new\" /tmp; exec \"$@\"";
	const char *build = rt_test_keep(
		realpath(rt_test_format("%s/../..", dirname(rt_test_format(RT_RINGTRACE))), NULL));
	RT_EACH_DOTNET (version)
		rt_expect_command_tree(RT_ARGV("unshare", "-rm", "sh", "-ec", script,
					       rt_test_path("tmp"), RT_SOURCE_ROOT, build,
					       rt_dotnet_root(version), rt_dotnet_host(version),
					       rt_hello(version)),
				       RT_HELLO_TREE);
}

static const char *new_project(int version)
{
	const char *directory = rt_test_path("project-%d", version);
	rt_copy_binary(rt_source_path("dotnet/Hello.cs"),
		       rt_test_format("project-%d/Hello.cs", version));
	rt_test_write_text(
		rt_test_format("%s/nuget.config", directory),
		"<configuration><packageSources><clear/></packageSources></configuration>");
	rt_test_write_text(rt_test_format("%s/Hello.csproj", directory),
			   rt_test_format("<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup>"
					  "<OutputType>Exe</OutputType>"
					  "<TargetFramework>net%d.0</TargetFramework>"
					  "</PropertyGroup></Project>",
					  version));
	return directory;
}

Test(hosts, dotnet_run_traces_the_application_and_dotnet_build_says_that_there_was_none)
{
	RT_EACH_DOTNET (version) {
		const char *host = rt_dotnet_host(version), *project = new_project(version);
		struct rt_recording run =
			rt_record(NULL, RT_ARGV(host, "run", "--project", project));
		cr_assert(run.result.status == 0, "%s%s", run.result.out, run.result.err);
		RT_EXPECT_TEXT(run.result.out, "25\n");
		RT_EXPECT_TEXT(rt_tree_text(run.trace), RT_HELLO_TREE);

		struct rt_recording build =
			rt_record(NULL, RT_ARGV(host, "build", "--no-restore", project));
		cr_expect(build.result.status == 0, "%s%s", build.result.out, build.result.err);
		RT_EXPECT_TEXT(rt_tree_text(build.trace), "");
		RT_EXPECT_CONTAINS(build.result.err, "only the application's own assemblies");
	}
}
