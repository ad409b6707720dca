/*
 * Threads that stand still in known places. It prints "NAME LINE" for each frame that a test looks
 * for, then "ready", and ends at the end of its input.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
/* The barrier keeps it from being a tail call. */
/* clang-format off */
#define AT(call) ({ say(__func__, __LINE__); call; __asm__ volatile("" ::: "memory"); })
/* clang-format on */

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold;
static sem_t arrived;
static int poller, held[2];
static _Atomic int interruptions;

NOINLINE static void say(const char *name, int line)
{
	printf("%s %d\n", name, line);
}

#define LAST(call) AT((sem_post(&arrived), call))

INLINE void take_other(long own)
{
	LAST(pthread_mutex_lock(&locks[!own]));
}

INLINE void take_both(long own)
{
	pthread_mutex_lock(&locks[own]);
	pthread_barrier_wait(&both_hold);
	AT(take_other(own));
}

static void *deadlock(void *own)
{
	AT(take_both((long)own));
	return NULL;
}

static void *await_events(void *unused)
{
	for (struct epoll_event event;; interruptions++)
		LAST(epoll_wait(poller, &event, 1, -1));
	return unused;
}

static void handle(int signal)
{
	(void)signal;
	LAST(pause());
}

static void *take_signal(void *unused)
{
	AT(raise(SIGUSR1));
	return unused;
}

/* Nothing interrupts the parent of a vfork. */
static void *await_child(void *unused)
{
	if (vfork() == 0) {
		char byte;
		close(held[1]);
		sem_post(&arrived);
		_exit((int)read(held[0], &byte, 1));
	}
	return unused;
}

static void start(const char *name, int count, void *(*run)(void *))
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, run, (void *)i);
		pthread_setname_np(thread, name);
	}
	while (count--)
		sem_wait(&arrived);
}

int main(int argc, char **argv)
{
	poller = epoll_create1(0);
	sem_init(&arrived, 0, 0);
	pthread_barrier_init(&both_hold, NULL, 2);
	signal(SIGUSR1, handle);
	start("deadlocked", 2, deadlock);
	start("polling", argc > 1 ? atoi(argv[1]) : 3, await_events);
	start("handling", 1, take_signal);
	if (argc > 2 && pipe(held) == 0)
		start("vforking", 1, await_child);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	printf("%d interruptions\n", interruptions);
}
