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

#ifdef __x86_64__
/* Saves the stack pointer in *from, and goes on where `to` left off. */
void switch_stack(void **from, void *to);
__asm__(".text\n"
	"switch_stack:\n"
	"	push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
	"	mov %rsp, (%rdi); mov %rsi, %rsp\n"
	"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
	"	ret\n");

static void *scheduler_stack, *fiber_stack;

CALLED void yield_by_hand(void)
{
	switch_stack(&fiber_stack, scheduler_stack);
}

CALLED void resume_by_hand(void)
{
	switch_stack(&scheduler_stack, fiber_stack);
}

CALLED void handmade_entry(void)
{
	yield_by_hand();
	last();
}

UNHOOKED static void run_handmade(void)
{
	handmade_entry();
	switch_stack(&fiber_stack, scheduler_stack);
}

/* The fiber's stack lies above the scheduler's, or below it. */
static char *handmade_stack;

CALLED void *schedule_by_hand(void *unused)
{
	void **top = (void **)(handmade_stack + FIBER_STACK);
	top[-2] = (void *)run_handmade;
	fiber_stack = top - 8;
	resume_by_hand();
	between();
	resume_by_hand();
	return unused;
}

SCENARIO(handmade_fiber)
{
	int is_above = !strcmp(arguments[2], "above");
	handmade_stack = stacks[is_above ? FIBERS - 1 : 0];
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stacks[2], 8 * FIBER_STACK);
	REQUIRE(pthread_create(&thread, &attributes, schedule_by_hand, NULL) == 0);
	pthread_join(thread, NULL);
}
#endif

SCENARIO(sleeping_scheduler)
{
	make_fiber(0, fiber_entry);
	resume(0);
	usleep(50000);
	resume(0);
}
