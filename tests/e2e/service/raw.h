/* Speaks the service's framing on a bare socket, for tests that break its rules. */
#pragma once

#include <stdbool.h>

#include "proto/service.pb-c.h"

int rt_raw_connect(const char *socket_name);
void rt_raw_send(int fd, const ProtobufCMessage *message);

/* NULL at the end of the stream. See support/text.h for ownership. */
void *rt_raw_receive(int fd, const ProtobufCMessageDescriptor *type);

/* Expects a Failure that has `words`, then the end of the stream, and closes `fd`. */
void rt_expect_hang_up(int fd, const char *words);
