/*
 * usage: paced PROCESSES CALLS_A_SECOND SLICES
 * The processes run at once, and together call an empty function at that rate, in slices of 100 ms.
 * Prints the calls, and the CPU time that they took.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNHOOKED __attribute__((no_instrument_function))

enum {
	NS_PER_SECOND = 1000000000,
	SLICE_NS = 100000000
};

__attribute__((noinline)) static void empty(void)
{
	__asm__ volatile("");
}

UNHOOKED static long now_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

UNHOOKED static long call_in_slices(long due_ns, long slices, long calls)
{
	long spent_ns = 0;
	for (; slices > 0; slices--, due_ns += SLICE_NS) {
		const struct timespec due = {due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND};
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		spent_ns -= now_ns(CLOCK_THREAD_CPUTIME_ID);
		for (long left = calls; left > 0; left--)
			empty();
		spent_ns += now_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	return spent_ns;
}

UNHOOKED int main(int argc, char **argv)
{
	atomic_long *spent_ns = mmap(NULL, sizeof(*spent_ns), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc != 4 || spent_ns == MAP_FAILED)
		return 2;
	long processes = atol(argv[1]), slices = atol(argv[3]);
	long calls = atol(argv[2]) / processes / (NS_PER_SECOND / SLICE_NS);
	long start_ns = now_ns(CLOCK_MONOTONIC) + SLICE_NS;
	for (long i = 0; i < processes; i++) {
		pid_t child = fork();
		if (child < 0)
			return 1;
		if (child == 0) {
			*spent_ns +=
				call_in_slices(start_ns + i * SLICE_NS / processes, slices, calls);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
	printf("calls %ld\ncalling_ns %ld\n", processes * slices * calls, (long)*spent_ns);
	return 0;
}
