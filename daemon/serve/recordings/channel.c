#include "serve/recordings/channel.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"

enum {
	ASKS_PER_TURN = 32
};

static void drop_first(struct rt_channel *channel, size_t count)
{
	struct rt_queued_order *orders = channel->queue.items;
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		free(orders[i].packet.bytes);
		rt_close_fd(&orders[i].fd);
	}
	RT_VECTOR_REMOVE(&channel->queue, 0, count);
}

/* False if it must wait. An order for a collector that has gone counts as sent. */
static bool send_order(int socket, const struct rt_queued_order *order)
{
	const struct rt_packet *packet = &order->packet;
	ssize_t sent = rt_send_with_fd(socket, packet->bytes, packet->size, order->fd);
	/* The collector counts a descriptor that did not arrive. */
	if (sent < 0 && errno == ETOOMANYREFS)
		sent = rt_send_with_fd(socket, packet->bytes, packet->size, -1);
	return sent >= 0 || errno == EPIPE || errno == ECONNRESET;
}

/* A collector that does not read is not listened to, so its answers cannot pile up. */
static struct rt_error *flush(struct rt_channel *channel)
{
	size_t sent = 0;
	while (sent < channel->queue.count &&
	       send_order(channel->watch.fd, &channel->queue.items[sent]))
		sent++;
	drop_first(channel, sent);
	uint32_t events = channel->queue.count ? POLLOUT : POLLIN;
	return events == channel->watch.events
		       ? NULL
		       : rt_loop_watch(channel->loop, &channel->watch, events);
}

/* False if there was none, or the channel is closed. */
static bool take_ask(struct rt_channel *channel)
{
	RT_CLEANUP(rt_wire_free) Rt__Ask *ask = NULL;
	RT_CLEANUP(rt_close_fd) int unwanted = -1;
	struct rt_error *err = flush(channel);
	if (!err && !channel->queue.count)
		err = rt_packet_receive(channel->watch.fd, &rt__ask__descriptor, &ask, &unwanted);
	if (err)
		channel->broken(channel->context, err);
	return ask && channel->asked(channel->context, ask);
}

static void ready(void *context)
{
	for (int i = 0; i < ASKS_PER_TURN && take_ask(context);)
		i++;
}

struct rt_error *rt_channel_open(struct rt_channel *channel, int fd)
{
	channel->watch = (struct rt_watch){.fd = fd, .ready = ready, .context = channel};
	return rt_loop_watch(channel->loop, &channel->watch, POLLIN);
}

void rt_channel_close(struct rt_channel *channel)
{
	rt_loop_unwatch(channel->loop, &channel->watch);
	rt_close_fd(&channel->watch.fd);
	drop_first(channel, channel->queue.count);
	rt_vector_free(&channel->queue);
}

struct rt_error *rt_channel_send(struct rt_channel *channel, const Rt__Order *order, int fd)
{
	RT_CLEANUP(rt_close_fd) int held = fd;
	RT_TRY(RT_VECTOR_RESERVE(&channel->queue, channel->queue.count + 1));
	struct rt_queued_order *queued = &channel->queue.items[channel->queue.count];
	RT_TRY(rt_packet_make(&order->base, &queued->packet));
	queued->fd = rt_take_fd(&held);
	channel->queue.count++;
	return flush(channel);
}

void rt_channel_take_one(struct rt_channel *channel, uint64_t deadline_ns)
{
	if (rt_await_until(channel->watch.fd, POLLIN, deadline_ns))
		take_ask(channel);
}

void rt_channel_drain(struct rt_channel *channel, uint64_t deadline_ns)
{
	while (channel->queue.count && rt_await_until(channel->watch.fd, POLLOUT, deadline_ns))
		rt_error_free(flush(channel));
}
