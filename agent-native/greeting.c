#include "agent-native/greeting.h"

#include <sys/param.h>

#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "proto/clock.h"
#include "proto/futex.h"

static const uint64_t short_wait_ns = 5000000000, long_wait_ns = 60000000000;

/* Once a collector is gone anyone can take its name, and must not be handed our memory. */
static bool peer_is_trusted(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return RT_SYSCALL(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == rt_settings.collector_uid ||
		peer.uid == RT_SYSCALL(SYS_geteuid));
}

bool rt_greeting_say(int connection, const void *bytes, size_t size, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.bytes = {0}};
	struct iovec body = {(void *)bytes, size};
	struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return RT_SYSCALL(SYS_sendmsg, connection, &message, MSG_NOSIGNAL) == (long)size;
}

/*
 * The pauses grow, or a few hundred waiting processes would leave the collector no CPU.
 * `*start_ns` is 0 before the first.
 */
static bool pause_unless_late(uint64_t *start_ns, uint64_t patience_ns)
{
	enum {
		SHORTEST_NS = 100000,
		LONGEST_NS = 200000000
	};
	const uint64_t now_ns = rt_clock_ns(CLOCK_MONOTONIC);
	*start_ns = *start_ns ?: now_ns;
	const uint64_t waited_ns = now_ns - *start_ns;
	if (waited_ns > patience_ns)
		return false;
	_Atomic uint32_t never_changed = 0;
	rt_futex_wait(&never_changed, 0, (long)MIN(MAX(waited_ns / 4, SHORTEST_NS), LONGEST_NS));
	return true;
}

/* With only such calls as recording makes anyway, which a seccomp filter has been held against. */
bool rt_greeting_hear(int connection, void *bytes, size_t size)
{
	const uint64_t patience_ns = rt_settings.waits ? long_wait_ns : short_wait_ns;
	uint64_t start_ns = 0;
	for (size_t done = 0; done < size;) {
		long got = RT_SYSCALL(SYS_read, connection, (char *)bytes + done, size - done);
		if (got > 0) {
			done += got;
			start_ns = 0;
		} else if (!got || errno != EAGAIN || !pause_unless_late(&start_ns, patience_ns)) {
			return false;
		}
	}
	return true;
}

/* Thousands of processes at once can fill the collector's queue. A service never waits for it. */
static bool connect_to_collector(int connection)
{
	uint64_t start_ns = 0;
	while (RT_SYSCALL(SYS_connect, connection, &rt_settings.address,
			  rt_settings.address_length)) {
		if (errno != EAGAIN || !rt_settings.waits ||
		    !pause_unless_late(&start_ns, long_wait_ns))
			return false;
	}
	return true;
}

/* Not inlined, so that other greetings need no room for it on a stack that may be small. */
__attribute__((noinline)) static bool say_with_flight(int connection,
						      const struct rt_greeting *greeting, int fd)
{
	struct rt_service_greeting whole = {.greeting = *greeting};
	memcpy(whole.flight, rt_settings.flight, sizeof(whole.flight));
	return rt_greeting_say(connection, &whole, sizeof(whole), fd);
}

int rt_greeting_begin(struct rt_greeting *greeting, int fd)
{
	greeting->magic = RT_HANDSHAKE_MAGIC;
	greeting->version = RT_RING_VERSION;
	greeting->ticket = rt_settings.ticket;

	int connection =
		(int)RT_SYSCALL(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection < 0)
		return -1;
	if (connect_to_collector(connection) && peer_is_trusted(connection) &&
	    (greeting->type == RT_GREETING_PROCESS && *rt_settings.flight
		     ? say_with_flight(connection, greeting, fd)
		     : rt_greeting_say(connection, greeting, sizeof(*greeting), fd)))
		return connection;
	RT_SYSCALL(SYS_close, connection);
	return -1;
}

bool rt_greeting_send(struct rt_greeting *greeting, int fd)
{
	int connection = rt_greeting_begin(greeting, fd);
	if (connection >= 0)
		RT_SYSCALL(SYS_close, connection);
	return connection >= 0;
}
