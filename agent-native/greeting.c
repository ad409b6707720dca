#include "agent-native/greeting.h"

#include <sys/param.h>

#include "agent-native/blocks.h"
#include "agent-native/gate.h"
#include "agent-native/settings.h"
#include "proto/futex.h"

enum {
	SECONDS_FOR_ROOM = 10,
	SECONDS_FOR_ANSWER = 60,
	SERVICE_SECONDS_FOR_ANSWER = 5,
};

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
 * The pauses grow, or a few hundred waiting processes would leave the collector no CPU. They are
 * added up, and not read off a clock, so that Ctrl-Z or a crowded CPU does not use up the time.
 * Once that is over, nothing waits for the collector until its next heartbeat.
 */
static bool pause_unless_late(long *paused_ns, long most_seconds)
{
	enum {
		SHORTEST_NS = 100000,
		LONGEST_NS = 200000000
	};
	if (*paused_ns > most_seconds * 1000000000) {
		rt_agent.process->stalled_heartbeat = rt_heartbeat_mark();
		return false;
	}
	if (rt_collector_is_stalled())
		return false;
	const long pause_ns = MIN(MAX(*paused_ns / 4, SHORTEST_NS), LONGEST_NS);
	_Atomic uint32_t never_changed = 0;
	rt_futex_wait(&never_changed, 0, pause_ns);
	*paused_ns += pause_ns;
	return true;
}

/* With only such calls as recording makes anyway, which a seccomp filter has been held against. */
bool rt_greeting_hear(int connection, void *bytes, size_t size)
{
	const long seconds = rt_settings.waits ? SECONDS_FOR_ANSWER : SERVICE_SECONDS_FOR_ANSWER;
	long paused_ns = 0;
	for (size_t done = 0; done < size;) {
		long got = RT_SYSCALL(SYS_read, connection, (char *)bytes + done, size - done);
		if (got > 0) {
			done += got;
			paused_ns = 0;
		} else if (!got || errno != EAGAIN || !pause_unless_late(&paused_ns, seconds)) {
			return false;
		}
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

static int try_to_greet(const struct rt_greeting *greeting, int fd)
{
	int connection =
		(int)RT_SYSCALL(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection < 0)
		return -1;
	errno = 0;
	if (RT_SYSCALL(SYS_connect, connection, &rt_settings.address, rt_settings.address_length) ==
		    0 &&
	    peer_is_trusted(connection) &&
	    (greeting->type == RT_GREETING_PROCESS && *rt_settings.flight
		     ? say_with_flight(connection, greeting, fd)
		     : rt_greeting_say(connection, greeting, sizeof(*greeting), fd)))
		return connection;
	RT_SYSCALL(SYS_close, connection);
	return -1;
}

/*
 * The collector's queue is full; or the user has too many descriptors on their way; or we were so
 * long without a CPU that the collector hung up.
 */
bool rt_greeting_met_crowd(void)
{
	return errno == EAGAIN || errno == ETOOMANYREFS || errno == EPIPE;
}

int rt_greeting_begin(struct rt_greeting *greeting, int fd)
{
	greeting->magic = RT_HANDSHAKE_MAGIC;
	greeting->version = RT_RING_VERSION;
	greeting->ticket = rt_settings.ticket;
	for (long paused_ns = 0;;) {
		int connection = try_to_greet(greeting, fd);
		if (connection >= 0 || !rt_greeting_met_crowd() || !rt_settings.waits ||
		    !pause_unless_late(&paused_ns, SECONDS_FOR_ROOM))
			return connection;
	}
}

bool rt_greeting_send(struct rt_greeting *greeting, int fd)
{
	int connection = rt_greeting_begin(greeting, fd);
	if (connection >= 0)
		RT_SYSCALL(SYS_close, connection);
	return connection >= 0;
}
