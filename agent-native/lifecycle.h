/* Where the agent learns that a process has begun, has loaded a module, or is about to fork. */
#pragma once

#include <stdint.h>

/* Has the collector keep this thread's stack, for the child to begin with. */
void rt_note_fork(void);

/* Starts the recording if need be, and tells it of the module at `address` unless that is 0. */
void rt_start_with_module(uintptr_t address);

/* Has each child of fork start its own recording. One thread at a time. */
void rt_watch_forks(void);
