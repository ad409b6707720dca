/*
 * usage: gated THREADS PROCESSES FUNCTIONS REQUESTS
 * Says "ready PID" and waits for a line. Then each thread or process handles that many requests
 * of ten calls. It says "done PID", and all stay alive until the end of the input.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "functions.h"

enum {
	CALLS_IN_A_REQUEST = 9,
	STACK_BYTES = 256 << 10
};

static pthread_barrier_t *everyone;
static long used_functions, requests;

long handle(long next);

__attribute__((noinline)) long handle(long next)
{
	for (int i = 0; i < CALLS_IN_A_REQUEST; i++) {
		functions[next]();
		next = next + 1 < used_functions ? next + 1 : 0;
	}
	return next;
}

static void serve(void)
{
	pthread_barrier_wait(everyone);
	for (long left = requests, next = 0; left > 0; left--)
		next = handle(next);
	pthread_barrier_wait(everyone);
}

static void *help(void *nothing)
{
	serve();
	pthread_barrier_wait(everyone);
	return nothing;
}

static void say_and_wait(const char *word)
{
	printf("%s %d\n", word, getpid());
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	everyone = mmap(NULL, sizeof(*everyone), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (argc != 5 || everyone == MAP_FAILED || atol(argv[3]) > function_count)
		return 2;
	const long threads = atol(argv[1]), processes = atol(argv[2]);
	used_functions = atol(argv[3]);
	requests = atol(argv[4]);
	pthread_barrierattr_t shared;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(everyone, &shared, threads + processes - 1);

	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_t helpers[threads];
	for (long i = 1; i < threads; i++) {
		if (pthread_create(&helpers[i], &small, help, NULL))
			return 1;
	}
	say_and_wait("ready");
	/* Only now, as attach follows the children that are forked while it records. */
	for (long i = 1; i < processes; i++) {
		pid_t child = fork();
		if (child < 0)
			return 1;
		if (child == 0)
			_exit(help(NULL) != NULL);
	}
	serve();
	say_and_wait("done");
	pthread_barrier_wait(everyone);
	for (long i = 1; i < threads; i++)
		pthread_join(helpers[i], NULL);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
