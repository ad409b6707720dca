/*
 * Preloaded into ringtrace. Before the guardian's ptrace call number KILL_AT_STEP, kills those that
 * KILL names: ringtrace, the heir, the guardian, the target.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
	return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}
