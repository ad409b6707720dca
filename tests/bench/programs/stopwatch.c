/* Linked, without hooks, into every workload: prints the time spent in main() as the last line. */
#include <stdio.h>
#include <time.h>

int __real_main(int argc, char **argv);

static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int __wrap_main(int argc, char **argv)
{
	long long start = now_ns();
	int status = __real_main(argc, argv);
	printf("elapsed_ns %lld\n", now_ns() - start);
	return status;
}
