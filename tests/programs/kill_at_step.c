/*
 * Preloaded into ringtrace. Before the guardian's ptrace call number KILL_AT_STEP, kills those that
 * KILL names: ringtrace, the guardian, the target.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long ptrace(int request, pid_t thread, void *address, void *data)
{
	static long steps;
	const char *victims = ++steps == atol(getenv("KILL_AT_STEP")) ? getenv("KILL") : "";
	if (strstr(victims, "target"))
		kill(thread, SIGKILL);
	if (strstr(victims, "ringtrace"))
		kill(getppid(), SIGKILL);
	if (strstr(victims, "guardian"))
		raise(SIGKILL);
	return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}
