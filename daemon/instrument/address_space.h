/*
 * The memory of another process, and the libraries in it. Symbols are read from that memory, as a
 * service's files may have been replaced since it started.
 */
#pragma once

#include "instrument/procfs.h"

#define RT_LIBC_GLOB "libc.so.6"
#define RT_LOADER_GLOB "ld-linux*"
/* From its file, or from a memfd. */
#define RT_AGENT_GLOB "*libringtrace-agent.so"

/* Zero it, and set `memory` to -1. */
struct rt_address_space {
	pid_t pid;
	/* It reaches only the program that the process ran when it was opened. */
	int memory;
	struct rt_mappings mappings;
};

/* This takes the same rights as ptrace. */
RT_MUST_CHECK struct rt_error *rt_address_space_open(pid_t pid, struct rt_address_space *out);
void rt_address_space_close(struct rt_address_space *space);

bool rt_address_space_read(const struct rt_address_space *space, uintptr_t address, void *bytes,
			   size_t size);
bool rt_address_space_write(const struct rt_address_space *space, uintptr_t address,
			    const void *bytes, size_t size);

/* The process has ended, or runs another program. */
bool rt_address_space_is_gone(const struct rt_address_space *space);

/* Says so, with the code ESRCH. */
RT_NEW_ERROR struct rt_error *rt_address_space_gone(void);

struct rt_remote_symbol {
	uintptr_t address;
	size_t size;
};

/* What the module that `mapping` is a part of exports as `name`. Zeroed if nothing, or for NULL. */
struct rt_remote_symbol rt_address_space_symbol(const struct rt_address_space *space,
						const struct rt_mapping *mapping, const char *name);
