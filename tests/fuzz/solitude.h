/*
 * Makes the product's code repeat itself for the same input: through the linker's --wrap, its
 * threads run to their end as they are started, it never sleeps, and its clock is the target's.
 */
#pragma once

#include <stdint.h>

/* Nanoseconds on every clock but the wall's. While it is 0, as for libFuzzer, all is as usual. */
extern uint64_t rt_fuzz_now;
