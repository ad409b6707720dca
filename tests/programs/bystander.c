/* What a program sees of `record` and its agent, or would if they were careless. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

LEAF(work)

SCENARIO(locks_memory)
{
	REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	work();
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	puts(usage.ru_maxrss < 100L << 10 ? "small" : "huge");
}

/* record passes signals on in the order of their numbers, so a copy would come before the last. */
SCENARIO(counts_signals)
{
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGUSR1);
	sigaddset(&awaited, SIGTERM);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	puts("waiting");
	while (sigwaitinfo(&awaited, NULL) == SIGUSR1)
		puts("got one");
}

SCENARIO(closes_output)
{
	close(STDOUT_FILENO);
	getchar();
}

SCENARIO(forks_without_descriptors)
{
	while (open("/dev/null", O_RDONLY) >= 0)
		continue;
	if (fork())
		wait(NULL);
	else
		work();
}

SCENARIO(spawns_without_environment)
{
	pid_t child;
	REQUIRE(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL},
			    (char *[]){NULL}) == 0);
	wait(NULL);
}

static ucontext_t scheduler, fiber;

CALLED void yield(void)
{
	swapcontext(&fiber, &scheduler);
}

CALLED void descend(long depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		for (;;)
			yield();
	WORK();
}

UNHOOKED static void start_fiber(void)
{
	descend(number_argument(0));
}

SCENARIO(switches_a_deep_fiber)
{
	static char stack[16 << 20];
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	makecontext(&fiber, start_fiber, 0);
	for (long i = 0; i < number_argument(1); i++)
		swapcontext(&scheduler, &fiber);
}

/* Loads two libraries in turn, which the loader puts at one address. */
SCENARIO(reloads_plugins)
{
	for (long i = 0; i < 2 * number_argument(0); i++) {
		void *plugin = dlopen(arguments[3 + i % 2], RTLD_NOW);
		REQUIRE(plugin);
		((void (*)(void))dlsym(plugin, "entry"))();
		dlclose(plugin);
	}
}
