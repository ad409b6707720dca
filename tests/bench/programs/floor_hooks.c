/* The least that a tracer which times every call can do: read the cycle counter twice. */

void __cyg_profile_func_enter(void *function, void *caller)
{
	__asm__ volatile("rdtsc" ::: "rax", "rdx");
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	__asm__ volatile("rdtsc" ::: "rax", "rdx");
}
