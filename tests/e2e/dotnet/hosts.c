/* However an application is started, its own methods are traced, and no others. */
#include <libgen.h>
#include <stdlib.h>

#include "e2e/dotnet/programs.h"
#include "support/files.h"

static void shell(const char *script, const char *const *arguments)
{
	rt_test_output(rt_test_join(RT_ARGV("sh", "-ec", script, "sh"), arguments));
}

/* `host` is a file of the SDK's host pack. With `bundle`, a single file is made there. */
static const char *publish(int version, const char *host, const char *directory, const char *bundle)
{
	const char *library =
		rt_test_format("%s/Microsoft.NET.HostModel.dll", rt_dotnet_sdk(version));
	const char *publisher = rt_copy_program(
		rt_dotnet_compile(version, "Publish", RT_ARGV("Publish.cs"),
				  RT_ARGV(rt_test_format("-reference:%s", library))));
	shell("cp \"$1\" \"$2\"; publisher=$2/Publish.dll root=$3 version=$4 host=$5; shift 5\n"
	      "for pack in \"$root\"/packs/Microsoft.NETCore.App.Host.*/\"$version\".*/runtimes/*; "
	      "do :; done\n"
	      "\"$root/dotnet\" \"$publisher\" \"$pack/native/$host\" \"$@\"",
	      RT_ARGV(library, publisher, rt_dotnet_root(version), rt_test_format("%d", version),
		      host, directory, "Hello", bundle));
	return rt_test_format("%s/Hello", bundle ? bundle : directory);
}

/* Hello with a runtime of its own: the files of the shared framework that match `patterns`. */
static const char *with_runtime(int version, const char *patterns)
{
	const char *directory = rt_copy_program(rt_hello(version));
	shell("cd \"$1\"; cp $3 \"$2\"",
	      RT_ARGV(rt_dotnet_framework(version), directory, patterns));
	rt_test_write_text(
		rt_test_format("%s/Hello.runtimeconfig.json", directory),
		rt_test_format("{\"runtimeOptions\": {\"includedFrameworks\": [{\"name\": "
			       "\"Microsoft.NETCore.App\", \"version\": \"%d.0.0\"}]}}",
			       version));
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
		const char *directory = with_runtime(
			version, rt_test_format("*.dll *.so ../../../host/fxr/%d.*/*.so", version));
		expect_hello_with_lines(RT_ARGV(publish(version, "apphost", directory, NULL)));
	}
}

static void expect_single_file(int version, const char *host, const char *directory)
{
	const char *bundle = rt_test_path("bundle-%d", version);
	const char *executable = publish(version, host, directory, bundle);
	shell("mv \"$1/Hello.pdb\" \"$2\"; rm -r \"$1\"", RT_ARGV(directory, bundle));
	expect_hello_with_lines(RT_ARGV(executable));
}

Test(hosts, a_single_file_on_the_shared_framework)
{
	RT_EACH_DOTNET (version) {
		setenv("DOTNET_ROOT", rt_dotnet_root(version), 1);
		expect_single_file(version, "apphost", rt_copy_program(rt_hello(version)));
	}
}

Test(hosts, a_single_file_with_its_runtime)
{
	RT_EACH_DOTNET (version)
		expect_single_file(version, "singlefilehost", with_runtime(version, "*.dll"));
}

/* The SDK holds no trimmer, so this drops whole assemblies, and no members of those that stay. */
Test(hosts, a_single_file_trimmed_to_the_assemblies_that_it_uses)
{
	const char *used =
		"System.Private.CoreLib.dll System.Runtime.dll System.Console.dll "
		"System.Threading.dll System.Text.Encoding.Extensions.dll System.Memory.dll "
		"System.Runtime.InteropServices.dll System.Collections.dll "
		"Microsoft.Win32.Primitives.dll";
	RT_EACH_DOTNET (version)
		expect_single_file(version, "singlefilehost", with_runtime(version, used));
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
		RT_EXPECT_CONTAINS(build.result.err, "SDK");
	}
}
