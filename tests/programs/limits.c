/* Goes up to ringtrace's limits, and past them. */
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

static long leaf_calls, descend_calls;
static sem_t arrived, released;
static ucontext_t scheduler, *fiber;

CALLED void leaf(void)
{
	COUNT(leaf);
}

CALLED void descend(long levels)
{
	COUNT(descend);
	if (levels > 1)
		descend(levels - 1);
	else if (fiber)
		swapcontext(fiber, &scheduler);
	WORK();
}

UNHOOKED static void *dive(void *unused)
{
	descend(number_argument(0));
	return unused;
}

SCENARIO(depth)
{
	pthread_join(start_thread(dive, 512 << 20), NULL);
	PRINT_COUNT(descend);
}

UNHOOKED static void *linger(void *unused)
{
	leaf();
	sem_post(&arrived);
	sem_wait(&released);
	return unused;
}

/* So many are alive at once, with the first. */
SCENARIO(threads)
{
	for (long i = 1; i < number_argument(0); i++) {
		start_thread(linger, 32 << 10);
		sem_wait(&arrived);
	}
	PRINT_COUNT(leaf);
}

/* Loads the libraries that are named, and calls the `plugin_run` of each. */
SCENARIO(libraries)
{
	for (char **path = arguments + 2; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);
		REQUIRE(library);
		((void (*)(void))dlsym(library, "plugin_run"))();
	}
}

/* Suspends so many fibers at so great a depth, and then lets each end. */
SCENARIO(fibers)
{
	const long count = number_argument(0), levels = number_argument(1);
	const size_t stack_bytes = (64 << 10) + 64 * levels;
	ucontext_t *all = calloc(count, sizeof(*all));
	for (fiber = all; fiber < all + count; fiber++) {
		getcontext(fiber);
		fiber->uc_stack = (stack_t){.ss_sp = malloc(stack_bytes), .ss_size = stack_bytes};
		fiber->uc_link = &scheduler;
		makecontext(fiber, (void (*)(void))descend, 1, levels);
		swapcontext(&scheduler, fiber);
	}
	for (fiber = all; fiber < all + count; fiber++)
		swapcontext(&scheduler, fiber);
	PRINT_COUNT(descend);
}

#define EIGHT(name)                                                                                \
	int name##1, int name##2, int name##3, int name##4, int name##5, int name##6, int name##7, \
		int name##8
#define SUM(name) (name##1 + name##2 + name##3 + name##4 + name##5 + name##6 + name##7 + name##8)
#define ONE_TO_EIGHT 1, 2, 3, 4, 5, 6, 7, 8

CALLED int sum(EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), int last)
{
	return SUM(a) + SUM(b) + SUM(c) + SUM(d) + last;
}

SCENARIO(wide)
{
	REQUIRE(sum(ONE_TO_EIGHT, ONE_TO_EIGHT, ONE_TO_EIGHT, ONE_TO_EIGHT, 1) == 145);
}

SCENARIO(forks)
{
	meet_test("ready");
	for (long i = 0; i < number_argument(0); i++) {
		if (!fork()) {
			leaf();
			_exit(0);
		}
		wait(NULL);
	}
	meet_test("done");
}

/* So many children run the rest of the command line at the same moment. */
SCENARIO(burst)
{
	int gate[2];
	REQUIRE(!pipe(gate));
	for (long i = 0; i < number_argument(0); i++) {
		if (fork())
			continue;
		close(gate[1]);
		REQUIRE(read(gate[0], gate + 1, 1) == 0);
		REQUIRE(!execv(arguments[3], arguments + 3));
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
}

SCENARIO(idle)
{
	meet_test("ready");
}

/* Its two calls stand on two lines, so each `turns` gives another stack. */
UNHOOKED KEPT static void wind(long turns, long levels)
{
	if (!levels) {
		leaf();
	} else if (turns & 1) {
		wind(turns >> 1, levels - 1);
		WORK();
	} else {
		wind(turns >> 1, levels - 1);
		__asm__ volatile("nop");
	}
	WORK();
}

/* So many stacks of so many frames, of which only the outermost few are shared. */
SCENARIO(stacks)
{
	for (long turns = 0; turns < number_argument(0); turns++)
		wind(turns, number_argument(1));
	PRINT_COUNT(leaf);
}

SCENARIO(idle_with_libraries)
{
	libraries();
	idle();
}
