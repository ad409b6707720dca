/*
 * Single-steps through a call and its hooks, and runs a hooked handler after the first instruction,
 * then after the second, and so on. A timer only finds a narrow window by luck. For x86-64.
 */
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "scenario.h"

enum {
	TRAP_FLAG = 0x100,
	MOST_STEPS = 160
};

static long leaf_calls, handler_calls, landed_calls;
static volatile sig_atomic_t steps_left, jump_out;
static sigjmp_buf landing;

CALLED void leaf(void)
{
	COUNT(leaf);
}

CALLED void landed(void)
{
	COUNT(landed);
}

CALLED void handler(void)
{
	COUNT(handler);
	if (jump_out)
		siglongjmp(landing, 1);
}

UNHOOKED static void on_step(int number, siginfo_t *details, void *context)
{
	(void)number, (void)details;
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const unsigned char *next = (const unsigned char *)registers[REG_RIP];
	/* A system call may block signals, and a trap that is blocked kills. */
	int at_system_call = next[0] == 0x0f && next[1] == 0x05;
	if (--steps_left > 0 && !at_system_call)
		return;
	registers[REG_EFL] &= ~TRAP_FLAG;
	handler();
}

UNHOOKED static inline __attribute__((always_inline)) void call_until_handled(int steps)
{
	long before = COUNTED(handler);
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
		  NULL);
	steps_left = steps;
	__asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "cc", "memory");
	while (COUNTED(handler) == before)
		leaf();
}

SCENARIO(returning)
{
	leaf();
	for (int steps = 1; steps <= MOST_STEPS; steps++)
		call_until_handled(steps);
	PRINT_COUNT(leaf);
	PRINT_COUNT(handler);
}

/* For --fast, under which the hooks take another way once the functions have proved tiny. */
SCENARIO(returning_when_hot)
{
	for (int i = 0; i < 40000; i++) {
		leaf();
		handler();
	}
	returning();
}

SCENARIO(jumping)
{
	leaf();
	jump_out = 1;
	for (volatile int steps = 1; steps <= MOST_STEPS; steps++) {
		if (!sigsetjmp(landing, 1))
			call_until_handled(steps);
		landed();
	}
	PRINT_COUNT(landed);
	PRINT_COUNT(handler);
}
