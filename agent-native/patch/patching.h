/*
 * Patching the modules that no thread has run yet, as the collector plans it. The whole plan is
 * here before a byte changes, so it does not matter when the collector dies.
 */
#pragma once

#include <stdint.h>

/*
 * Within a section, as the module at `address` is about to run its constructors. The first call
 * takes all that the program began with. Gives the ticks that a later one took. Weak, as a static
 * program has none.
 */
__attribute__((weak, visibility("hidden"))) uint64_t rt_patching_module_loaded(uintptr_t address);
