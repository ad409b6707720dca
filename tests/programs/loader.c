/* Code that comes and goes while the program runs. */
#include <dlfcn.h>

#include "scenario.h"

/* Returns where the plugin's code was. */
UNHOOKED static void *use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	REQUIRE(plugin);
	void *run = dlsym(plugin, "plugin_run");
	((void (*)(void))run)();
	dlclose(plugin);
	return run;
}

SCENARIO(loads)
{
	for (char **path = arguments + 2; *path; path++)
		use_plugin(*path);
}

SCENARIO(swaps)
{
	void *first = use_plugin(arguments[2]);
	puts(use_plugin(arguments[3]) == first ? "same address" : "another address");
}

LEAF(after)

/* Without hooks, so that the file is gone before the first event. */
UNHOOKED __attribute__((constructor)) static void delete_self(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "deleted"))
		REQUIRE(unlink(argv[0]) == 0);
}

SCENARIO(deleted)
{
	after();
}

SCENARIO(replaced)
{
	REQUIRE(rename(arguments[2], arguments[0]) == 0);
	after();
}
