/*
 * A program that limits its own address space has not counted on the ring. The limit is raised by
 * the ring's size, and read back as the program set it.
 */
#pragma once

#include <stdbool.h>

/* Takes that out again for an exec, whose agent fits its ring to the limit; or puts it back. */
void rt_limits_set_aside_ring(bool sets_aside);
