/* usage: three_integers counters|noise COUNT. Times that many calls of other(), then of chosen().
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function))
#define KEPT __attribute__((noinline))

long chosen(long a, long b, long c);
long other(long a, long b, long c);

KEPT long chosen(long a, long b, long c)
{
	__asm__ volatile("" : "+r"(a) : "r"(b), "r"(c));
	return a;
}

KEPT long other(long a, long b, long c)
{
	__asm__ volatile("" : "+r"(b) : "r"(a), "r"(c));
	return b;
}

UNHOOKED static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (time.tv_sec * 1000000000) + time.tv_nsec;
}

/* Noise is eleven bytes for each call that nothing can compress. */
UNHOOKED static void repeat(const char *name, long (*function)(long, long, long), int is_noise,
			    long count)
{
	const long wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_THREAD_CPUTIME_ID);
	unsigned long state = 1;
	for (long i = 0; i < count; i++) {
		state = (state * 6364136223846793005) + 1;
		if (is_noise)
			function((long)(state >> 48), (long)state, (long)(state >> 56));
		else
			function(i, 3 * i, 7);
	}
	printf("%s_wall_ns %ld\n%s_cpu_ns %ld\n", name, now(CLOCK_MONOTONIC) - wall, name,
	       now(CLOCK_THREAD_CPUTIME_ID) - cpu);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	repeat("other", other, !strcmp(argv[1], "noise"), atol(argv[2]));
	repeat("chosen", chosen, !strcmp(argv[1], "noise"), atol(argv[2]));
	return 0;
}
