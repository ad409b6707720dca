/* Thread slots. Use within a section. */
#pragma once

#include <pthread.h>

#include "agent-native/state.h"

/* The calling thread, given a slot and a block if it has none. NULL if there is none to give. */
struct rt_thread *rt_thread_current(void);

/* Does nothing for a thread without a slot, whose name is read when it takes one. */
void rt_thread_rename(pthread_t handle, const char *name);
