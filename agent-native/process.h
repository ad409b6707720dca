/* Starting and stopping the recording of this process. Call these within a section. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "proto/ring.h"

/* False while the loader relocates, when IFUNC resolvers run. Safe to call even then. */
bool rt_libc_is_ready(void);

/* Makes a ring and hands it to the collector, once in each process. True if it records. */
bool rt_process_start(void);

/* Under the lock, once it has stopped and no other thread is in a section. True if it records. */
bool rt_process_start_again(void);

/* The program runs on untraced. */
void rt_process_stop(void);

/* For good: hooks read no clock and make no system call, and count their events as lost. */
void rt_process_only_count(void);

/* Puts a child of fork in the state that MADV_WIPEONFORK does, for emulators that ignore it. */
void rt_process_forget_parent(void);

void rt_process_lock(void);
void rt_process_unlock(void);

/*
 * Copies a string into the ring, and after a NUL a second unless that is NULL. Under the lock.
 * Gives an empty text if there is no room.
 */
struct rt_ring_text rt_process_add_text(const char *first, const char *second);

/* The same, but the text is left for the caller to fill. */
struct rt_ring_text rt_process_reserve_text(size_t size);
