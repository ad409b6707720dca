/*
 * The agent's clock_gettime, which is not exported. A hook may call it, so it must be neither the C
 * library's nor a sanitizer's: they may be patched, and would call the hook again.
 */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <time.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/gate.h"

typedef int clock_reader(clockid_t clock, struct timespec *now);

static int ask_kernel(clockid_t clock, struct timespec *now)
{
	return (int)RT_SYSCALL(SYS_clock_gettime, clock, now);
}

static clock_reader *find_reader(void)
{
	struct dl_find_object vdso;
	bool has_vdso = _dl_find_object((void *)getauxval(AT_SYSINFO_EHDR), &vdso) == 0;
	void *found = has_vdso ? rt_exported(vdso.dlfo_link_map, "__vdso_clock_gettime") : NULL;
	return (clock_reader *)found ?: ask_kernel;
}

/* The first call is as the process greets its collector, before anything is patched. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	static clock_reader *_Atomic reader;
	if (!reader)
		reader = find_reader();
	return reader(clock, now) ? -1 : 0;
}
