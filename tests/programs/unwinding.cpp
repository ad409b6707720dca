// Single-steps through calls, and unwinds the stack from a signal handler. For x86-64.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <execinfo.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include "marks.h"

enum {
	TRAP_FLAG = 0x100,
	MOST_FRAMES = 32
};

#define SET_FLAGS(operation, bits)                                        \
	__asm__ volatile("pushfq; .cfi_adjust_cfa_offset 8; " operation   \
			 " %0, (%%rsp); popfq; .cfi_adjust_cfa_offset -8" \
			 :                                                \
			 : "i"(bits)                                      \
			 : "cc", "memory")

static void *outermost;
static volatile long steps, broken, exit_at;
static long unwound;
static void (*volatile sink)(void);

LEAF(leaf)

CALLED void release(void *memory)
{
	free(memory);
}

// Its entry and its exits are too short for a jump, so they lead to one in spare bytes.
CALLED long cramped(long number)
{
	sink();
	if (number & 1)
		release(NULL);
	sink();
	return number * 3;
}

// Its call lies under the jump at its entry.
CALLED long hasty(long number)
{
	long result = cramped(number);
	WORK();
	return result;
}

CALLED long loop(long count)
{
	long total = 0;
	for (long i = 0; i < count; i++)
		total += hasty(i + 1);
	return total;
}

static void on_step(int, siginfo_t *, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	// A system call may block signals, and a trap that is blocked kills.
	if (memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) == 0)
		registers[REG_EFL] &= ~TRAP_FLAG;
	// Only those in this program and its stubs are counted, as each costs a thread.
	steps += labs(registers[REG_RIP] - (long)leaf) < 1L << 31;
	if (exit_at && steps == exit_at)
		pthread_exit(NULL);
	if (exit_at)
		return;
	void *frames[MOST_FRAMES];
	int count = backtrace(frames, MOST_FRAMES);
	while (count && frames[count - 1] != outermost)
		count--;
	broken += !count;
}

CALLED void step_through(void)
{
	outermost = __builtin_return_address(0);
	loop(1);
	steps = 0;
	SET_FLAGS("orq", TRAP_FLAG);
	loop(1);
	SET_FLAGS("andq", ~TRAP_FLAG);
}

static void (*volatile start)(void) = step_through;

static void *run(void *unused)
{
	struct counter {
		~counter()
		{
			unwound++;
		}
	} counter;
	start();
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, NULL);
	pthread_join(thread, NULL);
}

int main()
{
	struct sigaction action = {};
	action.sa_sigaction = on_step;
	action.sa_flags = SA_SIGINFO;
	sigaction(SIGTRAP, &action, NULL);
	alarm(20);
	sink = leaf;
	backtrace(&outermost, 1);
	run_thread();
	const long all = steps;
	for (exit_at = 1; exit_at < all; exit_at = exit_at + 1)
		run_thread();
	printf("%ld broken backtraces, %ld destructors missed\n", broken, all - unwound);
}
