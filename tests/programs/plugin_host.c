/* Loads a plugin into a scope of its own, as Python does, and runs it. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *plugin = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
	int (*plugin_main)(void) = (int (*)(void))dlsym(plugin, "plugin_main");
	return plugin_main();
}
