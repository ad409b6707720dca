/*
 * One busy thread, with a call every few microseconds. For each line of input, its longest pause.
 * Given a number, it is the last of that many threads, and the others sleep.
 */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((no_instrument_function)) static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void request(void)
{
	for (volatile int i = 0; i < 10000; i++)
		continue;
}

static void *tick(void *unused)
{
	char line[16];
	/* Or poll would miss a line that came with the one before. */
	setbuf(stdin, NULL);
	do {
		long long longest = 0, last = now_ns();
		while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0) {
			request();
			long long now = now_ns();
			longest = now - last > longest ? now - last : longest;
			last = now;
		}
		printf("%lld\n", longest);
		fflush(stdout);
	} while (fgets(line, sizeof(line), stdin));
	return unused;
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return tick(NULL) != NULL;
	pthread_t thread;
	for (long left = strtol(argv[1], NULL, 10); left > 2; left--)
		pthread_create(&thread, NULL, sleep_on, NULL);
	return pthread_create(&thread, NULL, tick, NULL) || pthread_join(thread, NULL);
}
