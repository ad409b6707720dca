/* Loads a library, and like .NET reserves all the addresses for gigabytes below it. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

static char *reserve(size_t size)
{
	return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int main(int count, char **arguments)
{
	void (*run)(void) = dlsym(dlopen(arguments[count - 1], RTLD_NOW), "plugin_run");
	for (char *lowest = reserve(4UL << 30); reserve(4096) > lowest;)
		continue;
	puts("ready");
	fflush(stdout);
	getchar();
	run();
	return 0;
}
