/* Calls that an optimizer turns into jumps. */
#include <sys/resource.h>

#include "scenario.h"

#ifdef __clang__
#define TAIL_CALL __attribute__((musttail)) return
#else
#define TAIL_CALL return
#endif

CALLED int last(int x)
{
	WORK();
	return x + 1;
}

static int (*volatile target)(int) = last;

CALLED int indirect(int x)
{
	TAIL_CALL target(x + 1);
}

CALLED int direct(int x)
{
	TAIL_CALL indirect(x + 1);
}

CALLED int to_library(int x)
{
	TAIL_CALL close(x);
}

SCENARIO(chain)
{
	int first = direct(1);
	int second = to_library(-1);
	printf("%d %d %d\n", first, second, last(0));
	WORK();
}

CALLED long pong(long left);

CALLED long ping(long left)
{
	WORK();
	if (!left)
		return 7;
	TAIL_CALL pong(left);
}

CALLED long pong(long left)
{
	WORK();
	TAIL_CALL ping(left - 1);
}

/* Far deeper than the thread's stack could hold. */
CALLED void *rally(void *unused)
{
	printf("%ld\n", ping(100000));
	return unused;
}

SCENARIO(endless)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	run_thread(rally);
	WORK();
}
