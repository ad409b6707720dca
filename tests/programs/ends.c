/* Sudden ends. */
#include <signal.h>
#include <sys/resource.h>

#include "scenario.h"

static long leaf_calls, overflow_calls;
static int *volatile nowhere;

LEAF(last_call)

CALLED void die(const char *how)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	last_call();
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "segv"))
		*nowhere = 1;
	_exit(7);
}

SCENARIO(sudden)
{
	die(arguments[2]);
}

CALLED void leaf(void)
{
	leaf_calls++;
}

SCENARIO(killed_when_busy)
{
	for (int i = 0; i < 100003; i++)
		leaf();
	PRINT_COUNT(leaf);
	raise(SIGKILL);
}

LEAF(at_exit)

CALLED __attribute__((noreturn)) void give_up(void)
{
	exit(4);
}

SCENARIO(exit_handler)
{
	atexit(at_exit);
	give_up();
}

CALLED void overflow(void)
{
	volatile char room[200];
	room[0] = 0;
	if (++overflow_calls > 0)
		overflow();
	room[1] = room[0];
}

UNHOOKED static void tell_depth(int number)
{
	printf("%ld\n", overflow_calls);
	signal(number, SIG_DFL);
}

UNHOOKED static void *overflow_thread(void *unused)
{
	static char room[64 << 10];
	sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof(room)}, NULL);
	overflow();
	return unused;
}

SCENARIO(stack_overflow)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = tell_depth, .sa_flags = SA_ONSTACK},
		  NULL);
	run_thread(overflow_thread);
}
