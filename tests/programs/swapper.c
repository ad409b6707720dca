/* Loads a library and prints where its code is. At SIGUSR1, data takes the place of that. */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *library;
static struct dl_find_object place;
static volatile size_t data_bytes;

static void swap(int number)
{
	(void)number;
	if (data_bytes)
		return;
	dlclose(library);
	size_t size = (char *)place.dlfo_map_end - (char *)place.dlfo_map_start;
	if (mmap(place.dlfo_map_start, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED)
		data_bytes = size;
	prctl(PR_SET_NAME, "done");
}

int main(int count, char **arguments)
{
	library = dlopen(arguments[count - 1], RTLD_NOW);
	void *code = dlsym(library, "plugin_run");
	_dl_find_object(code, &place);
	signal(SIGUSR1, swap);
	printf("%lx\n", (uintptr_t)code & -4096UL);
	fflush(stdout);
	getchar();
	int written = 0;
	for (size_t i = 0; i < data_bytes; i++)
		written |= ((char *)place.dlfo_map_start)[i];
	puts(!data_bytes ? "not swapped" : written ? "its data was written over" : "right");
	return 0;
}
