/* Calls `leaf` from known lines, some through code with no hooks. And again for each line. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sum;

NOINLINE static void leaf(void)
{
	sum++;
}

static inline __attribute__((always_inline)) void copied(void)
{
	leaf();
	sum++;
}

NOINLINE __attribute__((no_instrument_function)) static void untraced(void)
{
	for (volatile int i = 0; i < 2; i++)
		copied();
	sum++;
}

NOINLINE static void work(void)
{
	for (volatile int i = 0; i < 3000; i++)
		leaf();
	untraced();
	sum++;
}

int main(int argc, char **argv)
{
	(void)argv;
	do {
		work();
		puts("ready");
		fflush(stdout);
	} while (argc > 1 && getchar() != EOF);
}
