/*
 * Serves 10,000 requests, one of which is slow for the reason that the argument names. With
 * -DRENDERING=N or -DLOOKUPS=N it is another build, which does more in each. With a second
 * argument it goes on for ever.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "marks.h"

#ifndef RENDERING
#define RENDERING 1
#endif
#ifndef LOOKUPS
#define LOOKUPS 2
#endif

enum {
	REQUESTS = 10000,
	SLOW_REQUEST = 7321,
	STEPS = 500,
	/* Far more than any delay that a busy machine adds to another request. */
	NAP_NS = 400000000,
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t compaction_wanted, compaction_begun;
static volatile unsigned sink;
static const char *plant = "";

CALLED void wait_for_disk(void)
{
	nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

CALLED void refill_cache(void)
{
	wait_for_disk();
}

/* With _penter it goes through a pointer, so that a tail call to an unknown callee is tried too. */
#ifdef RINGTRACE_HOOK
static int (*volatile lock)(pthread_mutex_t *) = pthread_mutex_lock;
#else
#define lock pthread_mutex_lock
#endif

CALLED void lock_table(void)
{
	lock(&table_lock);
}

CALLED void lookup(int misses)
{
	if (misses)
		refill_cache();
	for (int i = 0; i < STEPS; i++)
		sink = (sink * 31) + 1;
}

CALLED void render(void)
{
	for (int i = 0; i < STEPS * RENDERING; i++)
		sink = (sink * 31) + 1;
}

CALLED void corrupt_table(void)
{
	raise(SIGSEGV);
	sink = 0;
}

CALLED void handle(int misses)
{
	lock_table();
	for (int i = 0; i < LOOKUPS; i++)
		lookup(misses && !i);
	pthread_mutex_unlock(&table_lock);
	render();
}

CALLED void compact(void)
{
	pthread_mutex_lock(&table_lock);
	sem_post(&compaction_begun);
	wait_for_disk();
	pthread_mutex_unlock(&table_lock);
}

CALLED void *compactor(void *unused)
{
	sem_wait(&compaction_wanted);
	compact();
	return unused;
}

static inline __attribute__((always_inline, no_instrument_function)) void serve(void)
{
	int locks = !strcmp(plant, "lock");
	pthread_t thread;
	if (locks)
		pthread_create(&thread, NULL, compactor, NULL);
	for (int request = 0; request < REQUESTS; request++) {
		if (locks && request == SLOW_REQUEST) {
			sem_post(&compaction_wanted);
			sem_wait(&compaction_begun);
		}
		handle(request == SLOW_REQUEST && !strcmp(plant, "miss"));
	}
	if (locks)
		pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	plant = argc > 1 ? argv[1] : "";
	sem_init(&compaction_wanted, 0, 0);
	sem_init(&compaction_begun, 0, 0);
	serve();
	if (!strcmp(plant, "crash"))
		corrupt_table();
	while (argc > 2) {
		puts("served");
		fflush(stdout);
		serve();
	}
	return 0;
}
