/*
 * The .NET runtimes that ringtrace supports, and C# programs compiled for them. A runtime is named
 * by its major version. See text.h for ownership.
 */
#pragma once

#include "support/text.h"

#define RT_OLDEST_DOTNET 8
#define RT_NEWEST_DOTNET 10
#define RT_TOO_OLD_DOTNET 6

/* Only the even versions have long support. */
#define RT_EACH_DOTNET(version) \
	for (int(version) = RT_OLDEST_DOTNET; (version) <= RT_NEWEST_DOTNET; (version) += 2)

/*
 * The SDK's root: from RT_DOTNET_ROOT_<version>, or else from deploy/find-dotnet. This and all
 * below also set this test's environment so that .NET prints no banner, leaves no server running
 * and stays off the network.
 */
const char *rt_dotnet_root(int version);

/* The `dotnet` program. */
const char *rt_dotnet_host(int version);

/* The directories of the shared framework's assemblies and of the SDK's. */
const char *rt_dotnet_framework(int version);
const char *rt_dotnet_sdk(int version);

/* The paths that match ROOT/`folder`/VERSION/`pattern`; at least one, and NULL-terminated. */
const char *const *rt_dotnet_files(int version, const char *folder, const char *pattern);

/* The command that runs the C# compiler against the reference packs, ASP.NET Core's included. */
const char *const *rt_dotnet_compiler(int version);

/*
 * Compiles `sources`, which are relative to tests/programs/dotnet unless absolute, and returns the
 * path of NAME.dll. Beside it lie NAME.pdb and NAME.runtimeconfig.json. The code is optimized and
 * may be unsafe; `flags` (or NULL) are the compiler's, and override that. All tests and build
 * directories share the result, so a test changes only a copy.
 */
const char *rt_dotnet_compile(int version, const char *name, const char *const *sources,
			      const char *const *flags);

/* Lets the program `assembly` run on a shared framework, such as "Microsoft.AspNetCore.App". */
void rt_dotnet_write_config(int version, const char *assembly, const char *framework);
