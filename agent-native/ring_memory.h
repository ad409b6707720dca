/* Making the process's ring. */
#pragma once

#include "proto/ring.h"

/*
 * Maps a new ring as rt_agent.ring, over the parent's if this is a child of fork. Gives its
 * descriptor, or a negative errno value.
 */
int rt_ring_create(void);

/* Gives the blocks' memory back to the system. Threads may go on writing to them. */
void rt_ring_discard_blocks(void);

/* Puts an empty ring in its place, where late writes do no harm. Gives 0 or an errno value. */
int rt_ring_let_go(void);
