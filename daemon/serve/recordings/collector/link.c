#include "serve/recordings/collector/link.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"
#include "proto/clock.h"

enum {
	/* A service's ring can fill in little more. */
	PATIENCE_NS = 20000000,
	NS_PER_SECOND = 1000000000
};

struct waiter {
	bool is_answered;
	struct rt_link_answer answer;
};

struct rt_link_ask {
	Rt__Ask__Kind kind;
	struct rt_packet packet;
	struct waiter *waiter;
	TAILQ_ENTRY(rt_link_ask) next;
};

static int watch(const struct rt_link *link, int operation, int fd, uint32_t events)
{
	return epoll_ctl(link->poll_fd, operation, fd, &(struct epoll_event){.events = events});
}

struct rt_error *rt_link_open(struct rt_link *link)
{
	pthread_mutex_init(&link->lock, NULL);
	pthread_cond_init(&link->changed, NULL);
	TAILQ_INIT(&link->asks);
	if (watch(link, EPOLL_CTL_ADD, link->control, EPOLLIN) < 0 ||
	    watch(link, EPOLL_CTL_ADD, link->listener, EPOLLIN) < 0)
		return rt_error_system(errno, "cannot watch the daemon");
	return NULL;
}

static void remove_ask(struct rt_link *link, struct rt_link_ask *ask)
{
	TAILQ_REMOVE(&link->asks, ask, next);
	free(ask->packet.bytes);
	free(ask);
}

void rt_link_close(struct rt_link *link)
{
	for (struct rt_link_ask *ask = TAILQ_FIRST(&link->asks), *after; ask; ask = after) {
		after = TAILQ_NEXT(ask, next);
		remove_ask(link, ask);
	}
	rt_close_fd(&link->control);
	rt_close_fd(&link->listener);
}

static void flush(struct rt_link *link)
{
	if (link->control < 0 || link->awaits_report)
		return;
	while (link->unsent && rt_send_with_fd(link->control, link->unsent->packet.bytes,
					       link->unsent->packet.size, -1) >= 0)
		link->unsent = TAILQ_NEXT(link->unsent, next);
	bool is_clogged = link->unsent != NULL;
	if (is_clogged != link->is_clogged)
		watch(link, EPOLL_CTL_MOD, link->control, EPOLLIN | (is_clogged ? EPOLLOUT : 0));
	link->is_clogged = is_clogged;
}

static void note_silence(struct rt_link *link)
{
	link->silent_since = link->silent_since ?: rt_clock_ns(CLOCK_MONOTONIC);
}

static struct rt_error *enqueue(struct rt_link *link, const Rt__Ask *message,
				struct rt_link_ask **out)
{
	RT_CLEANUP(rt_free) struct rt_link_ask *ask = calloc(1, sizeof(*ask));
	if (!ask)
		return rt_error_no_memory();
	ask->kind = message->kind;
	RT_TRY(rt_packet_make(&message->base, &ask->packet));
	if (link->awaits_report && ask->kind == RT__ASK__KIND__REPORT) {
		TAILQ_INSERT_HEAD(&link->asks, ask, next);
		link->unsent = ask;
		link->awaits_report = false;
	} else {
		TAILQ_INSERT_TAIL(&link->asks, ask, next);
		link->unsent = link->unsent ?: ask;
	}
	*out = RT_TAKE(ask);
	note_silence(link);
	flush(link);
	return NULL;
}

struct rt_error *rt_link_post(struct rt_link *link, const Rt__Ask *ask)
{
	RT_LOCK(&link->lock);
	return enqueue(link, ask, &(struct rt_link_ask *){NULL});
}

static bool waited_in_vain(struct rt_link *link)
{
	uint64_t until = rt_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	const struct timespec deadline = {(time_t)(until / NS_PER_SECOND),
					  (long)(until % NS_PER_SECOND)};
	return pthread_cond_clockwait(&link->changed, &link->lock, CLOCK_MONOTONIC, &deadline);
}

struct rt_link_answer rt_link_call(struct rt_link *link, const Rt__Ask *ask,
				   bool (*may_leave)(void *context), void *context)
{
	RT_LOCK(&link->lock);
	struct rt_link_ask *queued = NULL;
	if (!link->has_given_up)
		rt_error_free(enqueue(link, ask, &queued));
	if (!queued)
		return (struct rt_link_answer){.fd = link->has_given_up ? -ENOTCONN : -ENOMEM};
	struct waiter waiter = {0};
	queued->waiter = &waiter;
	for (bool is_slow = link->control < 0; !waiter.is_answered;
	     is_slow = waited_in_vain(link)) {
		if (link->has_given_up || (is_slow && may_leave && may_leave(context))) {
			queued->waiter = NULL;
			return (struct rt_link_answer){.fd = link->has_given_up ? -ENOTCONN
										: -EAGAIN};
		}
	}
	return waiter.answer;
}

/* Gives the kind of the ask, or none if a thread was waiting for the answer. */
static Rt__Ask__Kind take_answer(struct rt_link *link, const Rt__Order *order, int *fd)
{
	RT_LOCK(&link->lock);
	struct rt_link_ask *ask = TAILQ_FIRST(&link->asks);
	if (ask == link->unsent)
		return RT__ASK__KIND__NONE;
	Rt__Ask__Kind kind = ask->waiter ? RT__ASK__KIND__NONE : ask->kind;
	if (ask->waiter) {
		int failure = order->error ? (int)MIN(order->error, INT_MAX) : EMFILE;
		*ask->waiter = (struct waiter){
			true, {*fd < 0 ? -failure : rt_take_fd(fd), order->grant, order->bytes}};
		pthread_cond_broadcast(&link->changed);
	}
	remove_ask(link, ask);
	link->silent_since = 0;
	if (!TAILQ_EMPTY(&link->asks))
		note_silence(link);
	return kind;
}

static void switch_to(struct rt_link *link, int control)
{
	RT_LOCK(&link->lock);
	rt_close_fd(&link->control);
	if (control >= 0 && watch(link, EPOLL_CTL_ADD, control, EPOLLIN) < 0)
		rt_close_fd(&control);
	link->control = control;
	link->is_clogged = false;
	link->awaits_report = true;
	for (struct rt_link_ask *ask = TAILQ_FIRST(&link->asks), *after; ask; ask = after) {
		after = TAILQ_NEXT(ask, next);
		if (ask->kind == RT__ASK__KIND__REPORT)
			remove_ask(link, ask);
	}
	link->unsent = TAILQ_FIRST(&link->asks);
	note_silence(link);
}

static void read_orders(struct rt_link *link)
{
	while (link->control >= 0) {
		RT_CLEANUP(rt_wire_free) Rt__Order *order = NULL;
		RT_CLEANUP(rt_close_fd) int fd = -1;
		struct rt_error *err =
			rt_packet_receive(link->control, &rt__order__descriptor, &order, &fd);
		if (err)
			switch_to(link, -1);
		rt_error_free(err);
		if (!order)
			return;
		link->obey(link->context, order,
			   order->kind == RT__ORDER__KIND__ANSWER ? take_answer(link, order, &fd)
								  : RT__ASK__KIND__NONE,
			   &fd);
	}
}

void rt_link_dispatch(struct rt_link *link)
{
	/* First, so that all that the last daemon sent is read before it is replaced. */
	int successor = accept4(link->listener, NULL, NULL, SOCK_CLOEXEC);
	read_orders(link);
	if (successor >= 0) {
		switch_to(link, successor);
		link->reconnected(link->context);
	}
	RT_LOCK(&link->lock);
	flush(link);
}

bool rt_link_awaits(struct rt_link *link, Rt__Ask__Kind kind)
{
	RT_LOCK(&link->lock);
	for (struct rt_link_ask *ask = TAILQ_FIRST(&link->asks); ask; ask = TAILQ_NEXT(ask, next)) {
		if (ask->kind == kind)
			return true;
	}
	return false;
}

uint64_t rt_link_silence_ns(struct rt_link *link)
{
	RT_LOCK(&link->lock);
	return link->silent_since ? rt_clock_ns(CLOCK_MONOTONIC) - link->silent_since : 0;
}

void rt_link_give_up(struct rt_link *link)
{
	RT_LOCK(&link->lock);
	link->has_given_up = true;
	pthread_cond_broadcast(&link->changed);
}
