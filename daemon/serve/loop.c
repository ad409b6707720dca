#include "serve/loop.h"

#include <errno.h>
#include <liburing.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "proto/clock.h"
#include "serve/log.h"

enum {
	RING_ENTRIES = 256,
	BATCH = 64,
	NS_PER_MS = 1000000,
};

static const uint64_t forever = UINT64_MAX;

struct rt_loop {
	/* -1 when the ring is used. */
	int epoll;
	struct io_uring ring;
	/* An errno value, once the ring has failed. The next turn gives it up for epoll. */
	int ring_failure;
	/*
	 * Indexed by descriptor. The kernel is given a serial and never a pointer, as it may report
	 * on a watch that has been freed. A serial's low half is the descriptor.
	 */
	RT_VECTOR(struct rt_watch *) watches;
	uint64_t watch_count;
	/* The head of a circular list, soonest first. */
	struct rt_timer timers;
	bool stopped;
};

struct rt_error *rt_loop_new(struct rt_loop **out)
{
	RT_CLEANUP(rt_free) struct rt_loop *loop = calloc(1, sizeof(*loop));
	if (!loop)
		return rt_error_no_memory();
	loop->timers.earlier = loop->timers.later = &loop->timers;
	loop->epoll = -1;
	if (io_uring_queue_init(RING_ENTRIES, &loop->ring, 0) < 0) {
		loop->epoll = epoll_create1(EPOLL_CLOEXEC);
		if (loop->epoll < 0)
			return rt_error_system(errno, "cannot make an event loop");
	}
	*out = RT_TAKE(loop);
	return NULL;
}

void rt_loop_free(struct rt_loop *loop)
{
	if (loop->epoll < 0)
		io_uring_queue_exit(&loop->ring);
	rt_close_fd(&loop->epoll);
	rt_vector_free(&loop->watches);
	free(loop);
}

const char *rt_loop_kind(const struct rt_loop *loop)
{
	return loop->epoll < 0 ? "io_uring" : "epoll";
}

static void submit(struct rt_loop *loop)
{
	int result = io_uring_submit(&loop->ring);
	if (result < 0)
		loop->ring_failure = -result;
}

/* NULL only if the ring has failed. */
static struct io_uring_sqe *next_submission(struct rt_loop *loop)
{
	while (!loop->ring_failure && !io_uring_sq_space_left(&loop->ring))
		submit(loop);
	return loop->ring_failure ? NULL : io_uring_get_sqe(&loop->ring);
}

/* A poll that fires once and is armed again reports levels, as epoll does. */
static struct rt_error *arm(struct rt_loop *loop, const struct rt_watch *watch)
{
	if (loop->epoll >= 0) {
		struct epoll_event event = {watch->events, {.u64 = watch->serial}};
		if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, watch->fd, &event) < 0)
			return rt_error_system(errno, "cannot watch a descriptor");
		return NULL;
	}
	struct io_uring_sqe *submission = next_submission(loop);
	if (!submission)
		return NULL;
	io_uring_prep_poll_add(submission, watch->fd, watch->events);
	io_uring_sqe_set_data64(submission, watch->serial);
	return NULL;
}

struct rt_error *rt_loop_watch(struct rt_loop *loop, struct rt_watch *watch, uint32_t events)
{
	if (watch->serial && watch->events == events)
		return NULL;
	rt_loop_unwatch(loop, watch);
	while (loop->watches.count <= (size_t)watch->fd)
		RT_TRY(RT_VECTOR_PUSH(&loop->watches, NULL));
	watch->events = events;
	watch->serial = (loop->watch_count++ % UINT32_MAX + 1) << 32 | (uint32_t)watch->fd;
	struct rt_error *err = arm(loop, watch);
	if (err)
		watch->serial = 0;
	else
		loop->watches.items[watch->fd] = watch;
	return err;
}

void rt_loop_unwatch(struct rt_loop *loop, struct rt_watch *watch)
{
	uint64_t serial = watch->serial;
	if (!serial)
		return;
	watch->serial = 0;
	loop->watches.items[(uint32_t)serial] = NULL;
	if (loop->epoll >= 0) {
		epoll_ctl(loop->epoll, EPOLL_CTL_DEL, (int)(uint32_t)serial, NULL);
		return;
	}
	struct io_uring_sqe *submission = next_submission(loop);
	if (!submission)
		return;
	/* A plain removal fails while the poll is being woken, and that may be armed again. */
	io_uring_prep_cancel64(submission, serial, 0);
	io_uring_sqe_set_data64(submission, 0);
	/* At once, as a poll keeps its file open. */
	submit(loop);
}

void rt_loop_after(struct rt_loop *loop, struct rt_timer *timer, uint64_t delay_ns)
{
	rt_loop_cancel(loop, timer);
	timer->due_ns = rt_clock_ns(CLOCK_MONOTONIC) + MIN(delay_ns, forever / 2);
	struct rt_timer *earlier = loop->timers.earlier;
	while (earlier->due_ns > timer->due_ns)
		earlier = earlier->earlier;
	timer->earlier = earlier;
	timer->later = earlier->later;
	earlier->later = timer->later->earlier = timer;
}

void rt_loop_cancel(struct rt_loop *loop, struct rt_timer *timer)
{
	(void)loop;
	if (!timer->later)
		return;
	timer->earlier->later = timer->later;
	timer->later->earlier = timer->earlier;
	timer->earlier = timer->later = NULL;
}

/* Gives the time until the next one. */
static uint64_t run_timers(struct rt_loop *loop)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	for (struct rt_timer *timer; (timer = loop->timers.later) != &loop->timers;) {
		if (timer->due_ns > now)
			return timer->due_ns - now;
		rt_loop_cancel(loop, timer);
		timer->due(timer->context);
	}
	return forever;
}

static struct rt_watch *find_watch(const struct rt_loop *loop, uint64_t serial)
{
	uint32_t fd = (uint32_t)serial;
	struct rt_watch *watch = fd < loop->watches.count ? loop->watches.items[fd] : NULL;
	return watch && watch->serial == serial ? watch : NULL;
}

static void report(const struct rt_loop *loop, uint64_t serial)
{
	struct rt_watch *watch = find_watch(loop, serial);
	if (watch)
		watch->ready(watch->context);
}

static int timeout_ms(uint64_t patience_ns)
{
	return patience_ns == forever ? -1 : (int)MIN(patience_ns / NS_PER_MS + 1, INT_MAX);
}

/* Not in io_uring_enter, where the kernel would count an idle daemon's CPU as waiting for I/O. */
static struct rt_error *wait_in_ring(struct rt_loop *loop, uint64_t patience_ns)
{
	submit(loop);
	if (!loop->ring_failure && !io_uring_sq_ready(&loop->ring) &&
	    !io_uring_cq_ready(&loop->ring) &&
	    poll(&(struct pollfd){.fd = loop->ring.ring_fd, .events = POLLIN}, 1,
		 timeout_ms(patience_ns)) < 0 &&
	    errno != EINTR)
		loop->ring_failure = errno;
	struct io_uring_cqe *completion;
	for (int i = 0; i < BATCH && io_uring_peek_cqe(&loop->ring, &completion) == 0; i++) {
		const uint64_t serial = completion->user_data;
		const int result = completion->res;
		io_uring_cqe_seen(&loop->ring, completion);
		/* A poll that we have cancelled has no watch, nor has the cancelling. */
		if (result >= 0)
			report(loop, serial);
		else if (find_watch(loop, serial))
			loop->ring_failure = -result;
		const struct rt_watch *watch = find_watch(loop, serial);
		if (watch)
			RT_TRY(arm(loop, watch));
	}
	return NULL;
}

static struct rt_error *give_up_ring(struct rt_loop *loop)
{
	rt_log_error(LOG_WARNING, rt_error_system(loop->ring_failure,
						  "io_uring has failed, so epoll takes over"));
	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll < 0)
		return rt_error_system(errno, "cannot make an event loop");
	io_uring_queue_exit(&loop->ring);
	loop->ring_failure = 0;
	RT_VECTOR_EACH (watch, &loop->watches) {
		if (*watch)
			RT_TRY(arm(loop, *watch));
	}
	return NULL;
}

static struct rt_error *wait_in_epoll(struct rt_loop *loop, uint64_t patience_ns)
{
	struct epoll_event events[BATCH];
	int count = epoll_wait(loop->epoll, events, BATCH, timeout_ms(patience_ns));
	if (count < 0 && errno != EINTR)
		return rt_error_system(errno, "cannot wait for events");
	for (int i = 0; i < count; i++)
		report(loop, events[i].data.u64);
	return NULL;
}

struct rt_error *rt_loop_run(struct rt_loop *loop)
{
	for (;;) {
		uint64_t patience_ns = run_timers(loop);
		if (loop->stopped)
			return NULL;
		if (loop->ring_failure)
			RT_TRY(give_up_ring(loop));
		RT_TRY(loop->epoll < 0 ? wait_in_ring(loop, patience_ns)
				       : wait_in_epoll(loop, patience_ns));
	}
}

void rt_loop_stop(struct rt_loop *loop)
{
	loop->stopped = true;
}

bool rt_await_until(int fd, short events, uint64_t deadline_ns)
{
	uint64_t now = rt_clock_ns(CLOCK_MONOTONIC);
	int left_ms = now < deadline_ns ? (int)((deadline_ns - now) / NS_PER_MS) : 0;
	return poll(&(struct pollfd){.fd = fd, .events = events}, 1, left_ms) > 0;
}
