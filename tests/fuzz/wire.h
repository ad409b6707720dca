/* The parts of the target for the wire. Each plays the other end, on sockets that it has made. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "fuzz/fields.h"

/* Clients and collectors, against the whole daemon. */
void rt_fuzz_daemon(struct rt_bytes input);

/* A daemon and a recording, against the commands that ask them. */
void rt_fuzz_client(struct rt_bytes input);

/* A daemon, agents and a launcher, against a whole collector. */
void rt_fuzz_collector(struct rt_bytes input);

struct rt_fuzz_hush {
	FILE *log;
	sigset_t blocked;
};

/* Around a daemon or a collector: its log goes nowhere, and afterwards its signals are unblocked.
 */
struct rt_fuzz_hush rt_fuzz_hush(void);
void rt_fuzz_end_hush(const struct rt_fuzz_hush *hush);

/* Adds the size that goes before a message on a stream, and the message. */
void rt_fuzz_put_framed(rt_fuzz_buffer *out, struct rt_bytes message);
