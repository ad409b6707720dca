/* Loads for --summary and for top. */
#include <poll.h>
#include <sys/wait.h>

#include "scenario.h"

static long left_calls, right_calls, tick_calls;

CALLED void right(int levels);

CALLED void left(int levels)
{
	left_calls++;
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
	WORK();
}

CALLED void right(int levels)
{
	right_calls++;
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
	WORK();
}

/* Each call has a path of its own. Argument: the depth. */
SCENARIO(maze)
{
	left((int)number_argument(0));
	PRINT_COUNT(left);
	PRINT_COUNT(right);
}

CALLED void tick(void)
{
	tick_calls++;
}

/* Makes 1,000 calls for each line that it is sent. */
SCENARIO(batches)
{
	for (meet_test("waiting"); !feof(stdin); meet_test("waiting")) {
		for (int i = 0; i < 1000; i++)
			tick();
	}
	PRINT_COUNT(tick);
}

/* Argument: how many children, one after another. */
SCENARIO(brood)
{
	for (long i = number_argument(0); i > 0; i--) {
		if (fork() == 0) {
			left(2);
			_exit(0);
		}
		wait(NULL);
	}
}

LEAF(marker)
LEAF(disguised)

CALLED void often(void)
{
	for (int i = 0; i < 9; i++)
		tick();
	WORK();
}

CALLED void seldom(void)
{
	tick();
	disguised();
	WORK();
}

CALLED int nap(void)
{
	int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 5);
	WORK();
	return ready;
}

/* Runs until its input ends, and calls `marker` once for each byte of that. */
SCENARIO(pulse)
{
	puts("waiting");
	for (char byte;;) {
		often();
		seldom();
		if (nap() <= 0)
			continue;
		if (read(STDIN_FILENO, &byte, 1) <= 0)
			return;
		marker();
		puts("marked");
	}
}
