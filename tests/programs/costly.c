/* Programs that cost far more to trace than to run. */
#include <sys/mman.h>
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
CALLED void relay(void (*given)(void))
{
	/* Or clang makes a copy of the function for each callee. */
	void (*volatile callee)(void) = given;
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

UNHOOKED static void make_fiber(void (*function)(void))
{
	/* With a guard page, or attach would not borrow the thread. */
	const size_t guard = 4096, size = 256 << 10;
	char *stack = mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	REQUIRE(stack != MAP_FAILED && mprotect(stack, guard, PROT_NONE) == 0);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack + guard, .ss_size = size};
	fiber.uc_link = &scheduler;
	makecontext(&fiber, function, 0);
}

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
	make_fiber(in_fiber);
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

/* The rest are attached to while they wait. */

CALLED void waits(void)
{
	meet_test("waiting");
	WORK();
}

LEAF(start_mark)
LEAF(end_mark)

static void *runs_burst(void *unused)
{
	burst();
	return unused;
}

SCENARIO(marks)
{
	waits();
	start_mark();
	pthread_t other = start_thread(runs_burst, 256 << 10);
	burst();
	pthread_join(other, NULL);
	end_mark();
}

UNHOOKED static int test_wants_more(void)
{
	char line[16];
	return fgets(line, sizeof(line), stdin) != NULL;
}

SCENARIO(chats)
{
	puts("waiting");
	while (test_wants_more())
		burst();
}

SCENARIO(resumes)
{
	waits();
	burst();
	puts("done");
	while (test_wants_more())
		after();
}

UNHOOKED CALLED void hookless(void (*callee)(void))
{
	callee();
	WORK();
}

/* Its frame is found by the frame pointer. */
CALLED void grows(void)
{
	volatile char *room = __builtin_alloca(5000 + getpid() % 2);
	room[0] = 0;
	hookless(waits);
	after();
	room[1] = 0;
}

SCENARIO(returns_first)
{
	relay(grows);
	rare();
}

SCENARIO(calls_first)
{
	meet_test("waiting");
	relay(rare);
}

static void waits_in_fiber(void)
{
	meet_test("waiting");
	after();
	_exit(0);
}

SCENARIO(is_in_fiber)
{
	make_fiber(waits_in_fiber);
	setcontext(&fiber);
}
