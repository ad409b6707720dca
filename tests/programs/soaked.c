/*
 * A service under a steady load. It checks its answers, and counts each entry to a function and
 * each return in the file that its argument names, where the count outlives it. It obeys the lines
 * "rest", "go" and "burst", and ends with its input. Soaked.cs is the same for .NET.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "marks.h"

/* Macros, as a function would be traced. */
#define COUNT() (++*events)
#define REQUIRE(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "wrong: %s\n", #condition), abort()))

enum {
	WORKERS = 2,
	PAUSE_US = 20000,
	REQUESTS_FOR_A_THREAD = 8,
	BURST_REQUESTS = 1000
};

static _Atomic long *events;
static _Atomic int is_ending;
static pthread_barrier_t started;
static pthread_mutex_t gates[WORKERS];

CALLED long fibonacci(int n)
{
	COUNT();
	long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	COUNT();
	return sum;
}

CALLED double weigh(const char *text, double factor)
{
	COUNT();
	double weight = (double)strlen(text) * factor;
	COUNT();
	return weight;
}

CALLED void handle(int request)
{
	COUNT();
	char *text;
	int length = asprintf(&text, "request %d", request);
	REQUIRE(weigh(text, 0.5) == length * 0.5);
	free(text);
	REQUIRE(fibonacci(10) == 55);
	COUNT();
}

CALLED void *handle_one(void *unused)
{
	COUNT();
	handle(0);
	COUNT();
	return NULL;
}

CALLED void *serve(void *gate)
{
	COUNT();
	pthread_barrier_wait(&started);
	for (int request = 1; !is_ending; request++) {
		pthread_mutex_lock(gate);
		handle(request);
		if (request % REQUESTS_FOR_A_THREAD == 0) {
			pthread_t brief;
			REQUIRE(pthread_create(&brief, NULL, handle_one, NULL) == 0);
			pthread_join(brief, NULL);
		}
		pthread_mutex_unlock(gate);
		REQUIRE(usleep(PAUSE_US) == 0);
	}
	COUNT();
	return NULL;
}

int main(int count, char **arguments)
{
	int file = open(arguments[1], O_RDWR);
	events = mmap(NULL, sizeof(*events), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	REQUIRE(events != MAP_FAILED);
	COUNT();
	pthread_t workers[WORKERS];
	pthread_barrier_init(&started, NULL, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++)
		REQUIRE(pthread_create(&workers[i], NULL, serve, &gates[i]) == 0);
	pthread_barrier_wait(&started);

	setlinebuf(stdout);
	for (char line[16]; puts("ok"), fgets(line, sizeof(line), stdin);) {
		for (int i = 0; !strcmp(line, "rest\n") && i < WORKERS; i++)
			pthread_mutex_lock(&gates[i]);
		for (int i = 0; !strcmp(line, "go\n") && i < WORKERS; i++)
			pthread_mutex_unlock(&gates[i]);
		for (int i = 0; !strcmp(line, "burst\n") && i < BURST_REQUESTS; i++)
			handle(i);
	}
	REQUIRE(feof(stdin));
	is_ending = 1;
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	COUNT();
	return 0;
}
