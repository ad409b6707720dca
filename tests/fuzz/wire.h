/* The parts of the target for the wire. Each plays the other end, on sockets that it has made. */
#pragma once

#include "fuzz/fields.h"

/* Clients and collectors, against the whole daemon. */
void rt_fuzz_daemon(struct rt_bytes input);

/* A daemon and a recording, against the commands that ask them. */
void rt_fuzz_client(struct rt_bytes input);

/* Adds the size that goes before a message on a stream, and the message. */
void rt_fuzz_put_framed(rt_fuzz_buffer *out, struct rt_bytes message);
