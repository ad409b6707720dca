/* What tail_jumps.c jumps to. It is never traced. */
#include <unistd.h>

int library_nap(unsigned microseconds)
{
	return usleep(microseconds) + 1;
}

long library_sum(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + (10 * g) + (100 * h);
}

int library_twice(int (*callback)(int))
{
	return callback(1) + callback(2);
}

void *library_caller(void)
{
	return __builtin_return_address(0);
}
