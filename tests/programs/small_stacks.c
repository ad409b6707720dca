/* Takes hooks down all their slow paths on fibers, and prints the most stack that one has used. */
#include <signal.h>
#include <stdbool.h>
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

static _Atomic bool has_ended;

CALLED void on_signal(int number)
{
	volatile char mark[256];
	memset((char *)mark, number, sizeof(mark));
	for (int i = 0; i < 10 * CALLS; i++)
		measure("text", i);
	for (size_t i = 0; i < sizeof(mark); i++)
		REQUIRE(mark[i] == number);
}

UNHOOKED static void *change_ids(void *unused)
{
	while (!has_ended)
		REQUIRE(setuid(getuid()) == 0);
	return unused;
}

/*
 * glibc has each thread change its ids in a handler. For a thread that seems to have left its
 * signal stack, the kernel would begin that at the top again.
 */
SCENARIO(signal_stack)
{
	const pthread_t changer = start_thread(change_ids, 256 << 10);
	sigaltstack(&(stack_t){.ss_sp = malloc(4 * STACK_BYTES), .ss_size = 4 * STACK_BYTES}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR1);
	has_ended = true;
	pthread_join(changer, NULL);
}
