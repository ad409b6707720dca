/* A program with a malloc of its own, which has hooks. An agent that allocates shows in the count.
 */
#include "scenario.h"

static long malloc_calls;
static char heap[1 << 20] __attribute__((aligned(16)));
static size_t used;

UNHOOKED static void *take(size_t size)
{
	return heap + __atomic_fetch_add(&used, (size + 15) & ~(size_t)15, __ATOMIC_RELAXED);
}

__attribute__((noinline)) void *malloc(size_t size)
{
	COUNT(malloc);
	return take(size);
}

void *calloc(size_t count, size_t size)
{
	return take(count * size);
}

void *realloc(void *old, size_t size)
{
	return old ? memmove(take(size), old, size) : take(size);
}

void free(void *memory)
{
	(void)memory;
}

UNHOOKED static void *allocate(void *unused)
{
	for (int i = 0; i < 100; i++)
		free(strdup(arguments[1]));
	return unused;
}

SCENARIO(allocates)
{
	allocate(NULL);
	run_thread(allocate);
	PRINT_COUNT(malloc);
}
