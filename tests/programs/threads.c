/* Threads: many, short, renamed, and ending in every way. */
#include <semaphore.h>

#include "scenario.h"

enum {
	SMALL_STACK = 16 << 10,
	/* The least that aarch64 allows. */
	ROOMY_STACK = 128 << 10
};

static long leaf_calls, worker_calls;
static pthread_barrier_t all_started;
static long calls_each;

CALLED void leaf(void)
{
	COUNT(leaf);
}

CALLED void *worker(void *unused)
{
	COUNT(worker);
	pthread_barrier_wait(&all_started);
	for (long i = 0; i < calls_each; i++)
		leaf();
	return unused;
}

/* Arguments: how many threads at once, calls in each, and how many times over. */
SCENARIO(crowd)
{
	long count = number_argument(0);
	calls_each = number_argument(1);
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_barrier_init(&all_started, NULL, count);
	for (long round = number_argument(2); round > 0; round--) {
		for (long i = 0; i < count; i++)
			threads[i] = start_thread(worker, ROOMY_STACK);
		for (long i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
	free(threads);
	PRINT_COUNT(worker);
	PRINT_COUNT(leaf);
}

CALLED void *brief(void *unused)
{
	leaf();
	return unused;
}

SCENARIO(small_stack)
{
	pthread_join(start_thread(brief, SMALL_STACK), NULL);
}

CALLED void *rename_self(void *unused)
{
	pthread_setname_np(pthread_self(), "first name");
	leaf();
	pthread_setname_np(pthread_self(), "last name");
	leaf();
	return unused;
}

SCENARIO(renamed)
{
	pthread_setname_np(pthread_self(), "the boss");
	run_thread(rename_self);
}

static pthread_key_t key;

/* Asks for every further round, so that it also runs after any destructor of the agent's. */
CALLED void destroy_value(void *value)
{
	leaf();
	pthread_setspecific(key, value);
}

CALLED void *set_value(void *unused)
{
	pthread_setspecific(key, &key);
	return unused;
}

SCENARIO(tls_destructor)
{
	pthread_key_create(&key, destroy_value);
	run_thread(set_value);
}

CALLED void quit(void)
{
	pthread_exit(NULL);
}

CALLED void *quitter(void *unused)
{
	quit();
	return unused;
}

static sem_t blocked;

CALLED void block(void)
{
	sem_post(&blocked);
	for (;;)
		pause();
}

CALLED void *blocker(void *unused)
{
	block();
	return unused;
}

UNHOOKED static pthread_t start_blocker(void)
{
	sem_init(&blocked, 0, 0);
	pthread_t thread = start_thread(blocker, ROOMY_STACK);
	sem_wait(&blocked);
	return thread;
}

SCENARIO(exit_and_cancel)
{
	run_thread(quitter);
	pthread_t thread = start_blocker();
	pthread_cancel(thread);
	pthread_join(thread, NULL);
	run_thread(brief);
}

SCENARIO(exit_past_blocked)
{
	start_blocker();
	exit(3);
}

CALLED void *spinner(void *unused)
{
	for (;;)
		leaf();
	return unused;
}

SCENARIO(exit_past_busy)
{
	for (int i = 0; i < 3; i++)
		start_thread(spinner, ROOMY_STACK);
	while (COUNTED(leaf) < 100000)
		sched_yield();
	printf("%ld\n", COUNTED(leaf));
	exit(3);
}
