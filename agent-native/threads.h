/* Thread slots. Use within a section. */
#pragma once

#include <pthread.h>

#include "agent-native/state.h"

/* The calling thread, given a slot and a block if it has none. NULL if there is none to give. */
struct rt_thread *rt_thread_current(void);

/* Does nothing for a thread without a slot, whose name is read when it takes one. */
void rt_thread_rename(pthread_t handle, const char *name);

/* Once the recording has stopped, and no other thread is in a section: leaves no thread any room.
 */
void rt_threads_withdraw(void);

/*
 * Keeps each earlier thread's number for it in a new ring, and its last block out of use: it may
 * have been in the middle of a hook all this time, with a record still to write there.
 */
void rt_threads_carry_over(void);
