/* Ordinary calls on one thread. */
#include <time.h>

#include "scenario.h"

static long leaf_calls, fibonacci_calls, descend_calls;

CALLED void leaf(void)
{
	leaf_calls++;
}

CALLED long fibonacci(int n)
{
	fibonacci_calls++;
	long sum = n;
	if (n >= 2)
		sum = fibonacci(n - 1) + fibonacci(n - 2);
	else
		leaf();
	WORK();
	return sum;
}

SCENARIO(counted)
{
	fibonacci((int)number_argument(0));
	PRINT_COUNT(fibonacci);
	PRINT_COUNT(leaf);
}

CALLED void descend(int levels)
{
	descend_calls++;
	if (levels > 1)
		descend(levels - 1);
	else
		leaf();
	WORK();
}

static void *descend_far(void *unused)
{
	descend(100000);
	return unused;
}

SCENARIO(deep)
{
	pthread_join(start_thread(descend_far, 64 << 20), NULL);
	PRINT_COUNT(descend);
	PRINT_COUNT(leaf);
}

/* Calls in bursts, between which the test acts on the collector. */
SCENARIO(bursts)
{
	leaf();
	for (int burst = 0; burst < 2; burst++) {
		meet_test("waiting");
		for (long i = number_argument(0); i > 0; i--)
			leaf();
	}
	PRINT_COUNT(leaf);
}

UNHOOKED static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* Returns how long it took by its own clock. */
CALLED long nap(void)
{
	long start = now_ns();
	usleep(30000);
	return now_ns() - start;
}

/* Prints a lower and an upper bound of the call's duration. */
SCENARIO(timed)
{
	long start = now_ns();
	long inside = nap();
	printf("%ld %ld\n", inside, now_ns() - start);
}

CALLED void spin(long ns)
{
	for (long end = now_ns() + ns; now_ns() < end;)
		;
}

SCENARIO(varied)
{
	for (long i = 0; i < 1001; i++)
		spin(50000 + i * 37 % 1001 * 100);
}

CALLED void thousand_calls(void)
{
	for (int i = 0; i < 1000; i++)
		leaf();
}

SCENARIO(tiny_calls)
{
	for (int i = 0; i < 1000; i++)
		thousand_calls();
}
