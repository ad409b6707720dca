#include "agent-native/own_filters.h"

#include <string.h>
#include <sys/auxv.h>

#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "proto/own_calls.h"

/* A megabyte takes 0.2 ms to read, and a build starts thousands of processes that have no hooks. */
enum {
	MOST_BYSTANDER_BYTES = 2 << 20
};

static bool is_code(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);
}

unsigned rt_own_calls_of(const ElfW(Phdr) * segments, size_t count, uintptr_t bias)
{
	unsigned calls = 0;
	for (const ElfW(Phdr) *at = segments; at < segments + count; at++) {
		if (is_code(at))
			calls |= rt_own_calls_in((const uint8_t *)(bias + at->p_vaddr),
						 at->p_filesz);
	}
	return calls;
}

/* These have no such code, and are most of the code of most processes. */
static bool is_runtime(const char *path)
{
	static const char *const beginnings[] = {
		"ld-linux-",	 "libc.so.",	     "libm.so.",      "libgcc_s.so.",
		"libstdc++.so.", "libringtrace-",    "libcoreclr.so", "libclrjit.so",
		"libhostfxr.so", "libhostpolicy.so", "libicu",
	};
	const char *name = basename(path);
	for (size_t i = 0; i < sizeof(beginnings) / sizeof(*beginnings); i++) {
		if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0)
			return true;
	}
	return false;
}

static int restricts(const struct dl_phdr_info *module)
{
	return !is_runtime(module->dlpi_name) &&
	       !!(rt_own_calls_of(module->dlpi_phdr, module->dlpi_phnum, module->dlpi_addr) &
		  (RT_OWN_SECCOMP | RT_OWN_CLOCK_BAN));
}

/* The size of its code at `address`; or 0. */
static size_t code_around(const struct dl_phdr_info *module, uintptr_t address)
{
	for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
	     at++) {
		if (is_code(at) && address - module->dlpi_addr - at->p_vaddr < at->p_filesz)
			return at->p_filesz;
	}
	return 0;
}

/* The loader's count of loads when all modules were read; 0 until then. */
static unsigned long long loads_when_read;

static int read_each(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	loads_when_read = module->dlpi_adds ?: 1;
	return restricts(module);
}

static int read_if_new(struct dl_phdr_info *module, size_t size, void *address)
{
	(void)size;
	return module->dlpi_adds > loads_when_read && code_around(module, (uintptr_t)address) &&
	       restricts(module);
}

static int read_small_executable(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	const size_t bytes = code_around(module, getauxval(AT_ENTRY));
	return bytes && bytes <= MOST_BYSTANDER_BYTES && restricts(module);
}

bool rt_own_filter_is_near(uintptr_t address)
{
	static bool has_looked;
	/* There it would lengthen the pause, and a process installs its filters as it starts. */
	if (rt_settings.is_attached)
		return false;
	if (loads_when_read)
		return dl_iterate_phdr(read_if_new, (void *)address);
	const bool is_first = !has_looked;
	has_looked = true;
	if (rt_agent.ring.header->has_hooks ||
	    (is_first && rt_settings.launcher &&
	     (long)rt_settings.launcher == RT_SYSCALL(SYS_getppid)))
		return dl_iterate_phdr(read_each, NULL);
	return is_first && dl_iterate_phdr(read_small_executable, NULL);
}
