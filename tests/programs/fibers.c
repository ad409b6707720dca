/* Fibers made with makecontext. */
#include <ucontext.h>

#include "scenario.h"

enum {
	FIBERS = 50,
	FIBER_STACK = 32 << 10
};

static ucontext_t scheduler, fibers[FIBERS], *running;
/* Neighbours, so that a switch looks like a call or a longjmp by position alone. */
static char stacks[FIBERS][FIBER_STACK] __attribute__((aligned(16)));

LEAF(between)
LEAF(last)

CALLED void yield(void)
{
	swapcontext(running, &scheduler);
}

CALLED void resume(int fiber)
{
	running = &fibers[fiber];
	swapcontext(&scheduler, running);
}

UNHOOKED static void make_fiber(int fiber, void (*entry)(void))
{
	getcontext(&fibers[fiber]);
	fibers[fiber].uc_stack = (stack_t){.ss_sp = stacks[fiber], .ss_size = FIBER_STACK};
	fibers[fiber].uc_link = &scheduler;
	makecontext(&fibers[fiber], entry, 0);
}

CALLED void fiber_entry(void)
{
	yield();
	last();
}

SCENARIO(one_fiber)
{
	make_fiber(0, fiber_entry);
	resume(0);
	between();
	resume(0);
}

CALLED void *adopter(void *unused)
{
	resume(0);
	return unused;
}

SCENARIO(moved_fiber)
{
	make_fiber(0, fiber_entry);
	resume(0);
	run_thread(adopter);
}

CALLED void looping_entry(void)
{
	for (int i = 0; i < 20; i++) {
		between();
		yield();
	}
	last();
}

SCENARIO(many_fibers)
{
	for (int fiber = 0; fiber < FIBERS; fiber++)
		make_fiber(fiber, looping_entry);
	for (int turn = 0; turn < 21 * FIBERS; turn++)
		resume(turn * 7 % FIBERS);
}
