#include "collect/launch/installed.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/vector.h"

struct rt_error *rt_find_installed(const char *build_folder, const char *name,
				   char found[static PATH_MAX])
{
	char executable[PATH_MAX];
	if (!realpath("/proc/self/exe", executable))
		return rt_error_system(errno, "cannot find ringtrace's own executable in /proc");
	const char *directory = dirname(executable);
	const char *const folders[] = {RT_AGENTS_FROM_BINDIR, build_folder};
	for (size_t i = 0; i < RT_COUNT(folders); i++) {
		char path[2 * PATH_MAX];
		snprintf(path, sizeof(path), "%s/%s/%s", directory, folders[i], name);
		if (realpath(path, found))
			return NULL;
	}
	return rt_error_new("cannot find %s in '%s/%s'; install ringtrace again", name, directory,
			    RT_AGENTS_FROM_BINDIR);
}
