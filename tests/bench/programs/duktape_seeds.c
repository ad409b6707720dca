/*
 * Makes Duktape do the same calls in every run. It seeds its string hash with the address of its
 * first allocation, and the pivots of its sort with the time of day: both are fixed here.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <duktape.h>

#define FIRST_ADDRESS ((void *)0x200000000000)

duk_context *__real_duk_create_heap(duk_alloc_function, duk_realloc_function, duk_free_function,
				    void *, duk_fatal_function);

static void *allocate(void *unused, size_t size)
{
	static int started;
	if (started)
		return malloc(size);
	started = 1;
	if (mmap(FIRST_ADDRESS, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != FIRST_ADDRESS)
		abort();
	return FIRST_ADDRESS;
}

static void *reallocate(void *unused, void *memory, size_t size)
{
	return realloc(memory, size);
}

static void release(void *unused, void *memory)
{
	if (memory != FIRST_ADDRESS)
		free(memory);
}

duk_context *__wrap_duk_create_heap(void)
{
	return __real_duk_create_heap(allocate, reallocate, release, NULL, NULL);
}

int __wrap_gettimeofday(struct timeval *time, void *zone)
{
	*time = (struct timeval){0};
	return 0;
}
