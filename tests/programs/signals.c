/* Signal handlers that have hooks. */
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "scenario.h"

enum {
	STORM_SIGNALS = 2000,
	OTHER_STACK = 64 << 10
};

static long leaf_calls, handler_calls, in_handler_calls, landed_calls;
static sigjmp_buf landing;
static volatile sig_atomic_t jump_out;

CALLED void leaf(void)
{
	COUNT(leaf);
}

CALLED void in_handler(void)
{
	COUNT(in_handler);
}

CALLED void landed(void)
{
	COUNT(landed);
}

CALLED void handler(int number)
{
	(void)number;
	COUNT(handler);
	in_handler();
	if (jump_out)
		siglongjmp(landing, 1);
}

CALLED void interrupted(void)
{
	raise(SIGUSR1);
	leaf();
}

UNHOOKED static void handle(int number, int flags)
{
	sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

SCENARIO(handles_everything)
{
	for (int number = 1; number < NSIG; number++)
		handle(number, 0);
	interrupted();
}

UNHOOKED static void handle_on(void *stack)
{
	REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = OTHER_STACK}, NULL) == 0);
	handle(SIGUSR1, SA_ONSTACK);
}

/* By its position alone, a handler on the second stack looks like a jump out of `interrupted`. */
SCENARIO(other_stacks)
{
	static char below[OTHER_STACK];
	char above[OTHER_STACK];
	handle_on(below);
	interrupted();
	handle_on(above);
	interrupted();
}

SCENARIO(jump_from_other_stack)
{
	static char stack[OTHER_STACK];
	handle_on(stack);
	jump_out = 1;
	if (!sigsetjmp(landing, 1))
		interrupted();
	landed();
}

/* Nearly all of the loop's time is in the hooks, so that is where the signal arrives. */
UNHOOKED static inline __attribute__((always_inline)) void call_until_signal(void)
{
	long before = COUNTED(handler);
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10 + before % 7}, NULL);
	while (COUNTED(handler) == before)
		leaf();
}

SCENARIO(storm)
{
	handle(SIGALRM, 0);
	while (COUNTED(handler) < STORM_SIGNALS)
		call_until_signal();
	PRINT_COUNT(leaf);
	PRINT_COUNT(handler);
	PRINT_COUNT(in_handler);
}

/* A jump may come between a leaf's hook and its counter, so leaves are not counted here. */
SCENARIO(jumping_storm)
{
	handle(SIGALRM, 0);
	jump_out = 1;
	while (COUNTED(handler) < STORM_SIGNALS) {
		if (!sigsetjmp(landing, 1))
			call_until_signal();
		landed();
	}
	PRINT_COUNT(handler);
	PRINT_COUNT(in_handler);
	PRINT_COUNT(landed);
}
