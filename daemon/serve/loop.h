/* The daemon's one thread waits here: in io_uring, or in epoll where that is denied or fails. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct rt_loop;

/*
 * Zero a watch or a timer and set its public fields. It must stay where it is until it is removed.
 * A callback may remove and free any of them, its own too.
 */
struct rt_watch {
	int fd;
	/* Called for as long as the descriptor is ready, and now and then when it is not. */
	void (*ready)(void *context);
	void *context;

	/* The loop's own. */
	uint32_t events;
	uint64_t serial;
};

struct rt_timer {
	/* Called once. */
	void (*due)(void *context);
	void *context;

	/* The loop's own. */
	uint64_t due_ns;
	struct rt_timer *earlier, *later;
};

RT_MUST_CHECK struct rt_error *rt_loop_new(struct rt_loop **out);
void rt_loop_free(struct rt_loop *loop);

/* "io_uring" or "epoll". */
const char *rt_loop_kind(const struct rt_loop *loop);

/* Starts or changes a watch. `events` has POLLIN, POLLOUT or both. */
RT_MUST_CHECK struct rt_error *rt_loop_watch(struct rt_loop *loop, struct rt_watch *watch,
					     uint32_t events);
/* Call it before the descriptor is closed. Accepts a watch that was not started. */
void rt_loop_unwatch(struct rt_loop *loop, struct rt_watch *watch);

/* Starts or moves a timer. */
void rt_loop_after(struct rt_loop *loop, struct rt_timer *timer, uint64_t delay_ns);
/* Accepts a timer that is not running. */
void rt_loop_cancel(struct rt_loop *loop, struct rt_timer *timer);

/* Waits for one descriptor, outside the loop. False once CLOCK_MONOTONIC is at the deadline. */
bool rt_await_until(int fd, short events, uint64_t deadline_ns);

/* Returns after rt_loop_stop(). */
RT_MUST_CHECK struct rt_error *rt_loop_run(struct rt_loop *loop);
void rt_loop_stop(struct rt_loop *loop);
