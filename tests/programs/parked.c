/*
 * At "park", threads step through a function, each a different number of instructions, and wait
 * there in a signal handler until "release". From "spin" on, two others call it without end.
 */
#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

#include "scenario.h"

enum {
	THREADS = 120,
	TRAP_FLAG = 0x100
};

/* Short instructions, and a return with no room after it, so that the patches cover several. */
long subject(long number);
__asm__(".text\n.type subject, @function\nsubject: .cfi_startproc\n"
	"push %rdi\n .cfi_adjust_cfa_offset 8\n pop %rax\n .cfi_adjust_cfa_offset -8\n"
	"inc %eax\n inc %eax\n test $1, %al\n jz 1f\n inc %eax\n inc %eax\n ret\n"
	"1: add %eax, %eax\n inc %eax\n inc %eax\n ret\n"
	".cfi_endproc\n.size subject, . - subject\n"
	".type neighbour, @function\nneighbour: .cfi_startproc\n mov $1, %eax\n ret\n"
	".cfi_endproc\n.size neighbour, . - neighbour\n");

static pthread_barrier_t barrier;
static _Thread_local long steps_left;
static atomic_long started;

static void check(long number, long result)
{
	REQUIRE(result == (number % 2 ? number + 4 : 2 * (number + 2) + 2));
}

static void park(void)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	if (--steps_left)
		return;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	park();
}

static void *step(void *unused)
{
	static char signal_stacks[THREADS][64 << 10];
	long number = started++ % THREADS;
	if (number % 3 == 0)
		sigaltstack(&(stack_t){signal_stacks[number], 0, sizeof(*signal_stacks)}, NULL);
	/* So that no hook takes its slow way while the thread steps. */
	check(number, subject(number));
	steps_left = number / 2 + 1;
	__asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory");
	long result = subject(number);
	while (*(volatile long *)&steps_left)
		continue;
	check(number, result);
	return NULL;
}

static void *spin(void *unused)
{
	for (long number = 0;; number = (number + 1) % 1000)
		check(number, subject(number));
}

SCENARIO(serve)
{
	struct sigaction action = {.sa_sigaction = on_step,
				   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
	sigaction(SIGTRAP, &action, NULL);
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_t threads[THREADS];
	char line[64];
	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, "spin\n")) {
			start_thread(spin, 256 << 10);
			start_thread(spin, 256 << 10);
		}
		for (int i = 0; !strcmp(line, "park\n") && i < THREADS; i++)
			threads[i] = start_thread(step, 256 << 10);
		if (!strcmp(line, "park\n") || !strcmp(line, "release\n"))
			pthread_barrier_wait(&barrier);
		for (int i = 0; !strcmp(line, "release\n") && i < THREADS; i++)
			pthread_join(threads[i], NULL);
		puts("ok");
	}
}
