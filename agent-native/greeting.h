/* The agent's side of proto/handshake.h. */
#pragma once

#include "proto/handshake.h"

/* Fills in the common fields and sends the greeting, with `fd` unless that is negative. */
bool rt_greeting_send(struct rt_greeting *greeting, int fd);

/* The same, but it gives the connection, which does not block, for the caller to close; or -1. */
int rt_greeting_begin(struct rt_greeting *greeting, int fd);

/* Just after one of those has failed: whether it might work later. */
bool rt_greeting_met_crowd(void);

bool rt_greeting_say(int connection, const void *bytes, size_t size, int fd);

/* Waits for all of the bytes. False if the collector hangs up, or stays silent. */
bool rt_greeting_hear(int connection, void *bytes, size_t size);
