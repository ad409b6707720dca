/* Functions that prove tiny, and then do all that a function can. Each scenario is deterministic.
 */
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

enum {
	/* Enough calls for the collector to have read a block of them. */
	PROOF = 40000,
	BLOCKED_US = 60000,
};

LEAF(leaf)

INLINED void copy(void)
{
	leaf();
}

/* Too few of its calls are made for it to be judged. */
LEAF(seldom)

CALLED void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		copy();
	WORK();
}

CALLED void branch(int round)
{
	if (round % 3)
		descend(round % 4);
	if (round % 1000 == 0)
		seldom();
	leaf();
}

UNHOOKED static void branch_often(void)
{
	for (int round = 0; round < PROOF; round++)
		branch(round);
}

SCENARIO(nests)
{
	branch_often();
	usleep(1000);
}

static jmp_buf landing;

CALLED void may_jump(bool jumps)
{
	if (jumps)
		longjmp(landing, 1);
}

CALLED void may_throw(bool throws)
{
	if (throws)
		throw 1;
}

CALLED void relay(void (*next)(bool), bool acts)
{
	next(acts);
	leaf();
}

/* Seldom enough for the functions to be tiny on average. */
UNHOOKED static bool acts_in(int round)
{
	return round % 500 == 499;
}

SCENARIO(jumps)
{
	for (volatile int round = 0; round < PROOF; round = round + 1) {
		if (!setjmp(landing))
			relay(may_jump, acts_in(round));
	}
}

SCENARIO(throws)
{
	for (int round = 0; round < PROOF; round++) {
		try {
			relay(may_throw, acts_in(round));
		} catch (int) {
			leaf();
		}
	}
}

CALLED void handler(int)
{
	leaf();
}

CALLED void may_raise(bool raises)
{
	if (raises)
		raise(SIGUSR1);
}

SCENARIO(raises)
{
	signal(SIGUSR1, handler);
	for (int round = 0; round < PROOF; round++)
		relay(may_raise, acts_in(round));
}

static bool is_child;

CALLED void may_fork(bool forks)
{
	is_child |= forks && fork() == 0;
}

SCENARIO(forks)
{
	for (int round = 0; round <= PROOF; round++)
		relay(may_fork, round == PROOF);
	branch_often();
	if (is_child)
		_exit(0);
	REQUIRE(wait(NULL) > 0);
}

static ucontext_t home, away;

CALLED void may_yield(bool yields)
{
	if (yields)
		swapcontext(&away, &home);
}

static bool fiber_has_ended;

CALLED void fiber(void)
{
	for (int round = 0; round < PROOF; round++)
		relay(may_yield, acts_in(round));
	usleep(1000);
	fiber_has_ended = true;
}

SCENARIO(switches)
{
	static char stack[256 << 10];
	getcontext(&away);
	away.uc_stack = {stack, 0, sizeof(stack)};
	away.uc_link = &home;
	makecontext(&away, fiber, 0);
	while (!fiber_has_ended) {
		swapcontext(&home, &away);
		leaf();
	}
}

CALLED void *worker(void *)
{
	branch_often();
	return NULL;
}

SCENARIO(threads)
{
	pthread_t first = start_thread(worker, 256 << 10), second = start_thread(worker, 256 << 10);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

CALLED void look_up(bool misses)
{
	if (misses)
		usleep(BLOCKED_US);
}

CALLED void hits(int count)
{
	while (count--)
		look_up(false);
}

CALLED void first_miss(void)
{
	look_up(true);
	WORK();
}

CALLED void second_miss(void)
{
	look_up(true);
	WORK();
}

SCENARIO(blocks)
{
	hits(2 * PROOF);
	first_miss();
	/* More than the ring holds, so the collector has seen the delay. */
	hits(PROOF / 4);
	second_miss();
}

UNHOOKED static void *branch_from_outside(void *)
{
	branch_often();
	return NULL;
}

SCENARIO(has_no_caller)
{
	run_thread(branch_from_outside);
}
