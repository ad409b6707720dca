/* The daemon's end of a control socket. A collector that is slow, or stopped, holds nobody up. */
#pragma once

#include "base/vector.h"
#include "proto/control.pb-c.h"
#include "serve/loop.h"
#include "serve/wire/packet.h"

struct rt_queued_order {
	struct rt_packet packet;
	int fd;
};

/* Zero it, and set the first four fields. */
struct rt_channel {
	struct rt_loop *loop;
	/* It returns false once it has closed the channel. */
	bool (*asked)(void *context, const Rt__Ask *ask);
	/* It consumes `why`, and closes the channel. */
	void (*broken)(void *context, struct rt_error *why);
	void *context;

	struct rt_watch watch;
	RT_VECTOR(struct rt_queued_order) queue;
};

/* Takes `fd`. Close the channel even if this fails. */
RT_MUST_CHECK struct rt_error *rt_channel_open(struct rt_channel *channel, int fd);
void rt_channel_close(struct rt_channel *channel);

/* Takes `fd`, which may be -1. It calls nothing back. */
RT_MUST_CHECK struct rt_error *rt_channel_send(struct rt_channel *channel, const Rt__Order *order,
					       int fd);

/* For when the loop is not running. They wait until `deadline_ns` at most. */
void rt_channel_take_one(struct rt_channel *channel, uint64_t deadline_ns);
void rt_channel_drain(struct rt_channel *channel, uint64_t deadline_ns);
