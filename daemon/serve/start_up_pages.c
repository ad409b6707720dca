#include "serve/start_up_pages.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* Not code, in which a debugger may have set a breakpoint. */
static int release_constants(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags == PF_R &&
		    start % getpagesize() == 0)
			madvise((void *)start, segment->p_memsz, MADV_DONTNEED);
	}
	return 0;
}

void rt_release_start_up_pages(void)
{
	malloc_trim(0);
	dl_iterate_phdr(release_constants, NULL);
}
