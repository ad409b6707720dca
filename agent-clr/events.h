/*
 * EventPipe sessions, in which the runtime delivers its events on the threads that cause them.
 * Starting or stopping one runs managed code, the program's own among it. So the caller must hold
 * no lock that a callback takes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the runtime refuses. */
bool rt_events_start(uint64_t keywords, uint32_t level, uint64_t *session);

/* Waits for the callbacks that are under way. Does nothing for the session 0, and makes it that. */
void rt_events_stop(uint64_t *session);
