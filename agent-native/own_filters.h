/*
 * Finds code that restricts the process by a `syscall` of its own. The agent can see neither when
 * that runs nor what it forbids, and any way to ask the kernel may itself be forbidden.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

/* The bits of enum rt_own_call, for the code among these segments. */
unsigned rt_own_calls_of(const ElfW(Phdr) * segments, size_t count, uintptr_t bias);

/*
 * Within a section, as the module at `address` is about to run its constructors. Whether there is
 * such code in it, or in an earlier one that has only now become worth reading.
 */
bool rt_own_filter_is_near(uintptr_t address);
