/* Programs that cost far more to trace than to run. */
#include <ucontext.h>

#include "scenario.h"

enum {
	ROUNDS = 40,
	CALLS_IN_A_ROUND = 100000
};

LEAF(tiny)
LEAF(rare)
LEAF(after)

CALLED void burst(void)
{
	for (int i = 0; i < CALLS_IN_A_ROUND; i++)
		tiny();
	rare();
}

/* Hot and tiny, and yet now and then the caller of something long. */
CALLED void relay(void (*callee)(void))
{
	if (callee)
		callee();
	WORK();
}

CALLED void chatter(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < CALLS_IN_A_ROUND; i++)
			relay(NULL);
		burst();
	}
}

SCENARIO(nests)
{
	relay(chatter);
	after();
	relay(rare);
}

static ucontext_t scheduler, fiber;

CALLED void yield(void)
{
	swapcontext(&fiber, &scheduler);
}

CALLED void in_fiber(void)
{
	relay(yield);
	after();
}

SCENARIO(parks)
{
	static char stack[64 << 10];
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	fiber.uc_link = &scheduler;
	makecontext(&fiber, in_fiber, 0);
	swapcontext(&scheduler, &fiber);
	chatter();
	swapcontext(&scheduler, &fiber);
}

/* `tiny` first runs when the test says so. */
SCENARIO(floods)
{
	after();
	meet_test("waiting");
	burst();
	meet_test("done");
}
