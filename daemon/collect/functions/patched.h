/* The functions that are patched in a process, as RT_REMARK_PATCHED lists them. */
#pragma once

#include <sys/types.h>

#include "collect/functions/module_files.h"
#include "proto/stubs.h"

struct rt_site_table;

struct rt_patched_module {
	/* The site table holds it. */
	struct rt_module_file *file;
	/* Our copy, and the ring's, which is only written to. */
	struct rt_stub_table *table;
	volatile struct rt_stub_table *shared;
};

typedef RT_VECTOR(struct rt_patched_module) rt_patched_modules;

/* Writes which functions were skipped, and why. No thread may be draining. */
RT_MUST_CHECK struct rt_error *rt_patched_add(struct rt_site_table *sites,
					      struct rt_ring_text listing, uint64_t ticks);

/* The rest need the site table's lock. */

/* The patched function that holds `address`, as rt_image_function_at() gives it; or 0. */
RT_MUST_CHECK struct rt_error *rt_patched_function_at(const struct rt_site_table *sites,
						      struct rt_module_file *file, uint64_t address,
						      uint64_t *out);

/* Asks for the patches of all muted functions to be taken out. */
RT_MUST_CHECK struct rt_error *rt_patched_give_up_muted(struct rt_site_table *sites, pid_t pid);

void rt_patched_free(rt_patched_modules *modules);
