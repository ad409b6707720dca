/* For the targets that give ELF files to libdw. */
const char *__asan_default_options(void);

/*
 * libdw sets room aside for every register up to the highest that a file names, and copes with a
 * refusal. For our own code a refusal is ENOMEM, which no input may cause.
 */
const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=32";
}
