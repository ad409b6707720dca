/* The agent's side of proto/handshake.h. */
#pragma once

#include "proto/handshake.h"

/* Fills in the common fields and sends the greeting, with `fd` unless that is negative. */
bool rt_greeting_send(struct rt_greeting *greeting, int fd);
