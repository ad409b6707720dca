#include "agent-native/work_stacks.h"

#include <sys/mman.h>

#include "agent-native/blocks.h"
#include "agent-native/gate.h"

/* The agent takes about 6 KiB. The rest is for the program's handler of a fault or a trap. */
enum {
	STACK_BYTES = 64 << 10,
	BUILT_IN = 8,
};

/* So that some are there whatever the program comes to forbid. */
static char built_in[BUILT_IN][STACK_BYTES];
static char *others[RT_MAX_THREADS];
/* A child of fork never sees those of its parent's other threads given back, and makes more. */
static _Atomic uint64_t taken[RT_MAX_THREADS / 64];

int rt_work_stack_take(void)
{
	return rt_bitmap_take(taken, RT_MAX_THREADS);
}

void *rt_work_stack_top(int number)
{
	if (number < BUILT_IN)
		return number < 0 ? NULL : built_in[number] + STACK_BYTES;
	if (!others[number]) {
		const long mapped = RT_SYSCALL(SYS_mmap, NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
		others[number] = mapped < 0 ? NULL : (char *)mapped + STACK_BYTES;
	}
	return others[number];
}

void rt_work_stack_give_back(int number)
{
	if (number >= 0)
		atomic_fetch_and(&taken[number / 64], ~(1ULL << number % 64));
}

void rt_work_stacks_trim(void)
{
	for (int number = BUILT_IN; number < RT_MAX_THREADS; number++) {
		const uint64_t bit = 1ULL << number % 64;
		if (!others[number] || atomic_fetch_or(&taken[number / 64], bit) & bit)
			continue;
		RT_SYSCALL(SYS_munmap, others[number] - STACK_BYTES, STACK_BYTES);
		others[number] = NULL;
		rt_work_stack_give_back(number);
	}
}
