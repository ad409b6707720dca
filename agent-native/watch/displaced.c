#include "agent-native/watch/displaced.h"

#include <dlfcn.h>
#include <stdatomic.h>

#define NAME_OF(name) #name,
static const char *const names[] = {RT_DISPLACED_FUNCTIONS(NAME_OF)};
static void *_Atomic addresses[RT_DISPLACED_COUNT];

void *rt_displaced(enum rt_displaced function)
{
	void *address = atomic_load_explicit(&addresses[function], memory_order_relaxed);
	if (!address) {
		address = dlsym(RTLD_NEXT, names[function]);
		atomic_store_explicit(&addresses[function], address, memory_order_relaxed);
	}
	return address;
}

/* Early, as dlsym is not safe in a signal handler, which is where siglongjmp is called. */
__attribute__((constructor)) static void find_all(void)
{
	for (int function = 0; function < RT_DISPLACED_COUNT; function++)
		rt_displaced(function);
}
