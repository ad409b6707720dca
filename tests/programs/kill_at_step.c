/* Preloaded into ringtrace. Before the guardian's Nth ptrace call, kills ringtrace or both. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

long ptrace(int request, pid_t thread, void *address, void *data)
{
	static long steps;
	if (++steps == atol(getenv("KILL_AT_STEP"))) {
		kill(getppid(), SIGKILL);
		if (*getenv("KILL_GUARDIAN"))
			raise(SIGKILL);
	}
	return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}
