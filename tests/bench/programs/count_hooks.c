/* Counts the enters and leaves of a one-threaded program: what a tracer must have stored. */
#include <stdio.h>

static unsigned long long events;

void __cyg_profile_func_enter(void *function, void *caller)
{
	events++;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	events++;
}

__attribute__((destructor)) static void print_count(void)
{
	printf("events %llu\n", events);
}
