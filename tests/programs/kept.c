/* Makes few calls, of many sorts, for the traces in tests/kept. */
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

enum size {
	SMALL,
	LARGE
};

static jmp_buf way_out;
static ucontext_t caller, fiber;

LEAF(count)

INLINED void weigh(void)
{
	count();
}

CALLED void pack(void)
{
	weigh();
	count();
	WORK();
}

CALLED void doze(unsigned milliseconds)
{
	usleep(milliseconds * 1000);
	WORK();
}

CALLED void give_up(void)
{
	longjmp(way_out, 1);
}

CALLED void take_turns(void)
{
	swapcontext(&fiber, &caller);
	count();
	WORK();
}

CALLED void *help(void *unused)
{
	pthread_setname_np(pthread_self(), "helper");
	pack();
	return unused;
}

CALLED double price(const char *item, int number, enum size size)
{
	return (double)strlen(item) * number * (size == LARGE ? 1.5 : 1);
}

SCENARIO(shop)
{
	static char stack[64 << 10];
	pack();
	if (!setjmp(way_out))
		give_up();
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	fiber.uc_link = &caller;
	makecontext(&fiber, take_turns, 0);
	swapcontext(&caller, &fiber);
	swapcontext(&caller, &fiber);
	run_thread(help);
}

SCENARIO(prices)
{
	REQUIRE(price("tea", 2, SMALL) + price("caf\303\251", -1, LARGE) < 0);
}

SCENARIO(waits)
{
	doze(3);
	run_thread(help);
}

SCENARIO(rounds)
{
	for (long round = 0; round < number_argument(0); round++) {
		for (long i = 0; i < number_argument(1); i++)
			count();
		doze(number_argument(2));
	}
}

SCENARIO(serve)
{
	meet_test("ready");
	pack();
	meet_test("served");
}

SCENARIO(family)
{
	pid_t child = fork();
	pack();
	if (!child)
		execl(arguments[0], arguments[0], "prices", NULL);
	REQUIRE(waitpid(child, NULL, 0) == child && system("/bin/true") == 0);
	exit(3);
}

SCENARIO(overflow)
{
	meet_test("ready");
	for (int i = 0; i < 1000; i++)
		count();
	meet_test("full");
	pack();
}

SCENARIO(mishaps)
{
	pack();
	doze(60);
	for (int i = 0; i < 80; i++)
		doze(10);
	pack();
	meet_test("ready");
	pack();
	raise(SIGKILL);
}

/* Calls until its calls cost nothing, and then makes a few others. */
SCENARIO(hurry)
{
	for (int i = 0; i < 50 * 1000 * 1000; i++)
		count();
	doze(400);
	pack();
	raise(SIGKILL);
}

CALLED void *count_often(void *unused)
{
	for (int i = 0; i < 400; i++)
		count();
	return unused;
}

/* A thread's end finishes its block, from which the collector learns what is tiny. */
SCENARIO(learn)
{
	run_thread(count_often);
	run_thread(help);
	doze(500);
	pack();
}

CALLED int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

__typeof__(qsort) *volatile sorter = qsort;

/* Ends by a jump to code that is not traced, which calls back. */
CALLED void arrange(int *items, size_t size)
{
	sorter(items, size, sizeof(*items), compare);
}

SCENARIO(jumps)
{
	arrange((int[]){3, 1, 2}, 3);
	pack();
	WORK();
}
