#include "support/dotnet.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/command.h"
#include "support/files.h"

#define CACHE RT_CHECKOUT "/.cache/dotnet"

static const char *const quiet_settings[][2] = {
	{"DOTNET_CLI_HOME", CACHE "/home"},
	{"DOTNET_CLI_TELEMETRY_OPTOUT", "1"},
	{"DOTNET_CLI_USE_MSBUILD_SERVER", "0"},
	{"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"},
	{"DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK", "1"},
	{"DOTNET_ADD_GLOBAL_TOOLS_TO_PATH", "0"},
	{"DOTNET_GENERATE_ASPNET_CERTIFICATE", "0"},
	{"DOTNET_NOLOGO", "1"},
	{"MSBUILDDISABLENODEREUSE", "1"},
	{"NuGetAudit", "false"},
	{"UseSharedCompilation", "false"},
};

const char *rt_dotnet_root(int version)
{
	for (size_t i = 0; i < sizeof(quiet_settings) / sizeof(*quiet_settings); i++)
		setenv(quiet_settings[i][0], quiet_settings[i][1], 1);

	const char *variable = rt_test_format("RT_DOTNET_ROOT_%d", version);
	if (!getenv(variable)) {
		const char *found = rt_test_output(
			RT_ARGV(RT_CHECKOUT "/deploy/find-dotnet", rt_test_format("%d", version)));
		setenv(variable, rt_test_format("%.*s", (int)strcspn(found, "\n"), found), 1);
	}
	return getenv(variable);
}

const char *rt_dotnet_host(int version)
{
	return rt_test_format("%s/dotnet", rt_dotnet_root(version));
}

static const char *const *matches(const char *pattern)
{
	glob_t found;
	cr_assert(glob(pattern, 0, NULL, &found) == 0, "there is no %s", pattern);
	const char *const *paths = rt_test_join((const char *const *)found.gl_pathv, NULL);
	globfree(&found);
	return paths;
}

/* A root may hold several versions of each part. */
static const char *part(int version, const char *name)
{
	return matches(rt_test_format("%s/%s/%d.*", rt_dotnet_root(version), name, version))[0];
}

const char *const *rt_dotnet_files(int version, const char *folder, const char *pattern)
{
	return matches(rt_test_format("%s/%s", part(version, folder), pattern));
}

const char *rt_dotnet_framework(int version)
{
	return part(version, "shared/Microsoft.NETCore.App");
}

const char *rt_dotnet_sdk(int version)
{
	return part(version, "sdk");
}

static const char *references(int version, const char *pack)
{
	const char *list = NULL;
	for (const char *const *path = rt_dotnet_files(version, pack, "ref/*/*.dll"); *path; path++)
		list = list ? rt_test_format("%s,%s", list, *path) : *path;
	return rt_test_format("-reference:%s", list);
}

const char *const *rt_dotnet_compiler(int version)
{
	const char *csc = rt_test_format("%s/Roslyn/bincore/csc.dll", rt_dotnet_sdk(version));
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), csc, "-nologo", "-noconfig",
				    "-deterministic", "-optimize", "-unsafe", "-debug:portable",
				    references(version, "packs/Microsoft.NETCore.App.Ref"),
				    references(version, "packs/Microsoft.AspNetCore.App.Ref")),
			    NULL);
}

void rt_dotnet_write_config(int version, const char *assembly, const char *framework)
{
	int stem = (int)(strlen(assembly) - strlen(".dll"));
	rt_test_write_text(rt_test_format("%.*s.runtimeconfig.json", stem, assembly),
			   rt_test_format("{\"runtimeOptions\": {\"framework\": "
					  "{\"name\": \"%s\", \"version\": \"%d.0.0\"}}}\n",
					  framework, version));
}

const char *rt_dotnet_compile(int version, const char *name, const char *const *sources,
			      const char *const *flags)
{
	const char *const *command = rt_test_join(rt_dotnet_compiler(version), flags);
	XXH64_hash_t key = 0;
	for (; *sources; sources++) {
		const char *folder = **sources == '/' ? "" : RT_CHECKOUT "/tests/programs/dotnet/";
		const char *path = rt_test_format("%s%s", folder, *sources);
		size_t size;
		const char *text = rt_test_read_file(path, &size);
		key = XXH64(text, size, key);
		command = rt_test_join(command, RT_ARGV(path));
	}
	for (const char *const *word = command; *word; word++)
		key = XXH64(*word, strlen(*word), key);

	const char *directory = rt_test_format(CACHE "/%s-%d-%016lx", name, version, key);
	const char *assembly = rt_test_format("%s/%s.dll", directory, name);
	const char *mark = rt_test_format("%s.complete", directory);
	rt_test_output(RT_ARGV("mkdir", "-p", directory));
	int lock = open(directory, O_RDONLY | O_CLOEXEC);
	cr_assert(lock >= 0 && flock(lock, LOCK_EX) == 0, "cannot lock %s: %s", directory,
		  strerror(errno));
	if (access(mark, F_OK) != 0) {
		struct rt_test_result result = rt_test_run(
			rt_test_join(command, RT_ARGV(rt_test_format("-out:%s", assembly))));
		cr_assert(result.status == 0, "%s does not compile for .NET %d:\n%s%s", name,
			  version, result.out, result.err);
		rt_dotnet_write_config(version, assembly, "Microsoft.NETCore.App");
		rt_test_write_text(mark, "");
	}
	close(lock);
	return assembly;
}
