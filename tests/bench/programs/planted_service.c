/*
 * usage: planted_service REQUESTS
 * Serves that many, of ten calls each, and the middle one takes 100 ms. With 0 it serves until its
 * input ends, and answers each line of that with the events so far, and its longest pause since the
 * last line.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_instrument_function))
#define CALLED __attribute__((noinline)) static

enum {
	CALLS_IN_A_REQUEST = 10,
	BATCH = 1000
};

static unsigned state = 1;

CALLED void step(void)
{
	state = state * 1664525 + 1013904223;
	for (volatile unsigned i = state >> 29; i; i--)
		continue;
}

CALLED void handle(long pause_us)
{
	for (int i = 1; i < CALLS_IN_A_REQUEST; i++)
		step();
	if (pause_us)
		usleep(pause_us);
}

UNHOOKED static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

UNHOOKED static void serve_until_told(void)
{
	char line[16];
	long requests = 0;
	/* Or poll would miss a line that came with the one before. */
	setbuf(stdin, NULL);
	do {
		long longest = 0, last = now_ns();
		for (; poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0; requests += BATCH) {
			for (int i = 0; i < BATCH; i++)
				handle(0);
			long now = now_ns();
			longest = now - last > longest ? now - last : longest;
			last = now;
		}
		printf("%ld %ld\n", requests * CALLS_IN_A_REQUEST * 2, longest);
		fflush(stdout);
	} while (fgets(line, sizeof(line), stdin));
}

UNHOOKED int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	long requests = atol(argv[1]);
	if (!requests)
		serve_until_told();
	for (long i = 0; i < requests; i++)
		handle(i == requests / 2 ? 100000 : 0);
	return 0;
}
