/*
 * Preloaded into ringtrace. Before the guardian's ptrace call number KILL_AT_STEP, kills those that
 * KILL names: ringtrace, the heir, the guardian, the target. With NO_XSAVE, answers as a
 * kernel does whose processor lacks that.
 */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	GETREGSET = 0x4204,
	SETREGSET = 0x4205
};

static pid_t ringtrace;
/* Shared, so that the heir does not count them again. */
static long *steps;

__attribute__((constructor)) static void begin(void)
{
	ringtrace = getpid();
	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
}

long ptrace(int request, pid_t thread, void *address, void *data)
{
	const char *victims = ++*steps == atol(getenv("KILL_AT_STEP")) ? getenv("KILL") : "";
	if (strstr(victims, "target"))
		kill(thread, SIGKILL);
	if (strstr(victims, "ringtrace"))
		kill(ringtrace, SIGKILL);
	if (strstr(victims, "heir"))
		kill(getppid(), SIGKILL);
	if (strstr(victims, "guardian"))
		raise(SIGKILL);
	if (getenv("NO_XSAVE") && (request == GETREGSET || request == SETREGSET) &&
	    address == (void *)NT_X86_XSTATE) {
		errno = ENODEV;
		return -1;
	}
	return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}
