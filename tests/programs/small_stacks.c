/* Takes hooks down all their slow paths on fibers, and prints the most stack that one has used. */
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

enum {
	STACK_BYTES = 32 << 10,
	PAINT = 0xa5,
	THREADS = 4,
	CALLS = 2000
};

static __thread ucontext_t scheduler, fiber;
static pthread_barrier_t all_started;

CALLED size_t measure(const char *text, double factor)
{
	WORK();
	return factor ? strlen(text) : 0;
}

CALLED void release(void *memory)
{
	free(memory);
}

CALLED void yield(void)
{
	swapcontext(&fiber, &scheduler);
	WORK();
}

CALLED void work(void)
{
	for (int i = 0; i < CALLS; i++) {
		measure("text", i);
		release(NULL);
		if (i % 100 == 0)
			yield();
	}
	WORK();
}

/* No handler runs in this child, so it is a hook that has to make its ring. */
CALLED void split_and_work(void)
{
	if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) > 0)
		wait(NULL);
	work();
	WORK();
}

UNHOOKED static void *run_fiber(void *body)
{
	unsigned char *stack = memset(malloc(STACK_BYTES), PAINT, STACK_BYTES);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
	fiber.uc_link = &scheduler;
	makecontext(&fiber, (void (*)(void))body, 0);
	if (body == work)
		pthread_barrier_wait(&all_started);
	for (int i = 0; i <= CALLS / 100; i++)
		swapcontext(&scheduler, &fiber);
	size_t unused = 0;
	while (stack[unused] == PAINT)
		unused++;
	printf("%zu\n", STACK_BYTES - unused);
	return NULL;
}

SCENARIO(fibers)
{
	pthread_t threads[THREADS];
	pthread_barrier_init(&all_started, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&threads[i], NULL, run_fiber, (void *)work) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	run_fiber((void *)split_and_work);
}
