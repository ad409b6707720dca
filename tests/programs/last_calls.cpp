/* Functions that end by a tail call into the C library. */
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <pthread.h>
#include <unistd.h>

#include "marks.h"

CALLED int nap(unsigned microseconds)
{
	return usleep(microseconds);
}

CALLED int compare(const void *a, const void *b)
{
	if (*(const int *)a < 0 || *(const int *)b < 0)
		throw 1;
	return *(const int *)a - *(const int *)b;
}

CALLED void sort(int *two)
{
	qsort(two, 2, sizeof(*two), compare);
}

/* The last two are on the stack, where printf takes them from. */
CALLED int show(const char *format, int a, int b, int c, int d, int e, int f, int g)
{
	return printf(format, a, b, c, d, e, f, g);
}

CALLED void *allocate(size_t size)
{
	return malloc(size);
}

CALLED void release(void *memory)
{
	free(memory);
}

CALLED int wait_for_ever(void)
{
	return pause();
}

CALLED void *cancelled(void *unused)
{
	struct farewell {
		UNHOOKED ~farewell()
		{
			puts("unwound");
		}
	} farewell;
	pthread_cancel(pthread_self());
	wait_for_ever();
	return unused;
}

int main(int count, char **arguments)
{
	if (count > 1) {
		for (long i = atol(arguments[1]); i > 0; i--)
			release(allocate(16));
		return 0;
	}
	printf("%d\n", nap(50000) + nap(50000));
	int two[] = {2, 1};
	sort(two);
	show("%d %d %d %d %d %d %d\n", two[0], two[1], 3, 4, 5, 6, 7);
	try {
		two[0] = -1;
		sort(two);
	} catch (int) {
		puts("caught");
	}
	pthread_t thread;
	pthread_create(&thread, NULL, cancelled, NULL);
	pthread_join(thread, NULL);
	return 0;
}
