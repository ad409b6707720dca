/* Tells the collector that the program ends of its own will, and leaves its CPU time in the ring.
 */
#pragma once

#include "proto/ring.h"

/* RT_PARTING_NONE takes it back. Leaves errno as it is. */
void rt_note_parting(enum rt_parting how);

/* Before any system call of the program's, which may be an exit. */
void rt_note_parting_by_call(long number);

/* Has exit() do so. */
void rt_watch_exit(void);
