/* Processes that use CPU time and end in different ways, and one that writes over its ring. */
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <time.h>

#include "scenario.h"

LEAF(leaf)

/* Prints the process's CPU clock, once that has gained 50 ms. */
UNHOOKED static void burn(void)
{
	long first = -1, now;
	do {
		struct timespec used;
		clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
		now = used.tv_sec * 1000000000L + used.tv_nsec;
		first = first < 0 ? now : first;
	} while (now - first < 50000000);
	printf("%ld\n", now);
}

SCENARIO(returns)
{
	burn();
}

SCENARIO(exits_at_once)
{
	burn();
	_exit(0);
}

SCENARIO(execs)
{
	burn();
	execl(arguments[0], arguments[0], "returns", (char *)NULL);
}

SCENARIO(execs_untraced)
{
	burn();
	execle("/bin/sh", "sh", "-c", "test \"$A\" = b", (char *)NULL, (char *[]){"A=b", NULL});
}

SCENARIO(dies_after_a_failed_exec)
{
	burn();
	execlp("no such program", "no such program", (char *)NULL);
	meet_test("waiting");
	raise(SIGKILL);
}

SCENARIO(waits_for_a_busy_child)
{
	if (fork() == 0) {
		burn();
		_exit(0);
	}
	wait(NULL);
}

/* All the children are alive at once, and each then makes its calls. */
SCENARIO(crowd)
{
	int started[2], go[2];
	char byte = 0;
	REQUIRE(pipe(started) == 0 && pipe(go) == 0);
	for (long i = number_argument(0); i > 0; i--) {
		if (fork() == 0) {
			close(go[1]);
			REQUIRE(write(started[1], &byte, 1) == 1 && read(go[0], &byte, 1) == 0);
			for (long calls = number_argument(1); calls > 0; calls--)
				leaf();
			_exit(0);
		}
		REQUIRE(read(started[0], &byte, 1) == 1);
	}
	meet_test("waiting");
	close(go[1]);
	while (wait(NULL) > 0)
		continue;
}

/* Makes so many calls for each line of input, at uneven intervals that do not compress. */
SCENARIO(serves)
{
	char line[16];
	unsigned seed = 1;
	for (puts("waiting"); fgets(line, sizeof(line), stdin); puts("waiting")) {
		for (long calls = number_argument(0); calls > 0; calls--) {
			for (int spins = rand_r(&seed) % 64; spins > 0; spins--)
				WORK();
			leaf();
		}
	}
}

UNHOOKED static uint32_t *find_ring(void)
{
	char line[512];
	FILE *maps = fopen("/proc/self/maps", "re");
	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, "memfd:ringtrace"))
			return (uint32_t *)strtoul(line, NULL, 16);
	}
	abort();
}

/* Over the header, the bitmaps and the first threads, without calling a hook again. */
SCENARIO(scribbles)
{
	for (int calls = 0; calls < 100000; calls++)
		leaf();
	uint32_t *ring = find_ring();
	unsigned seed = number_argument(0);
	for (int round = 0; round < 2000; round++) {
		for (int word = 0; word < 2048; word++)
			ring[word] = (uint32_t)rand_r(&seed) * 3 >> rand_r(&seed) % 32;
	}
	_exit(0);
}
