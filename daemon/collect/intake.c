#include "collect/intake.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/cleanup.h"

/* An agent greets at once. Only others stay silent, and must not use up our descriptors. */
enum {
	MOST_SILENT = 512
};

static struct rt_error *watch(struct rt_intake *intake, int fd)
{
	if (epoll_ctl(intake->poll_fd, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){.events = EPOLLIN}) < 0)
		return rt_error_system(errno, "cannot watch a socket");
	return NULL;
}

struct rt_error *rt_intake_open(struct rt_intake *intake, const char *name)
{
	*intake = (struct rt_intake){
		.poll_fd = epoll_create1(EPOLL_CLOEXEC),
		.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
	};
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(name, &address);
	if (intake->poll_fd < 0 || intake->listener < 0 ||
	    bind(intake->listener, (struct sockaddr *)&address, length) < 0 ||
	    listen(intake->listener, SOMAXCONN) < 0)
		return rt_error_system(errno, "cannot listen on the socket %s", name);
	return watch(intake, intake->listener);
}

void rt_intake_close(struct rt_intake *intake)
{
	RT_VECTOR_EACH (connection, &intake->silent)
		close(*connection);
	rt_vector_free(&intake->silent);
	rt_close_fd(&intake->listener);
	rt_close_fd(&intake->poll_fd);
}

void rt_intake_refuse_more(struct rt_intake *intake)
{
	shutdown(intake->listener, SHUT_RD);
	epoll_ctl(intake->poll_fd, EPOLL_CTL_DEL, intake->listener, NULL);
}

enum reception {
	NOT_YET,
	GREETING,
	NO_GREETING
};

static enum reception receive(int connection, struct rt_arrival *out)
{
	union {
		struct cmsghdr header;
		/* Unpadded, so that the kernel passes one descriptor and closes any more. */
		char bytes[CMSG_LEN(sizeof(int))];
	} control;
	*out = (struct rt_arrival){.fd = -1};
	struct iovec body = {&out->greeting, sizeof(out->greeting)};
	struct msghdr message = {
		.msg_iov = &body,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control.bytes),
	};
	if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) < 0)
		return errno == EAGAIN ? NOT_YET : NO_GREETING;
	if (message.msg_controllen >= sizeof(control.bytes) &&
	    control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&out->fd, CMSG_DATA(&control.header), sizeof(out->fd));

	socklen_t size = sizeof(out->peer);
	if (out->greeting.magic == RT_HANDSHAKE_MAGIC &&
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &out->peer, &size) == 0)
		return GREETING;
	rt_close_fd(&out->fd);
	return NO_GREETING;
}

static void hang_up(struct rt_intake *intake, size_t at)
{
	int *connections = intake->silent.items;
	/* A child between fork and exec may hold a copy, which would keep it in the set. */
	epoll_ctl(intake->poll_fd, EPOLL_CTL_DEL, connections[at], NULL);
	close(connections[at]);
	memmove(&connections[at], &connections[at + 1],
		(--intake->silent.count - at) * sizeof(int));
}

static bool receive_from_silent(struct rt_intake *intake, struct rt_arrival *out)
{
	for (size_t i = 0; i < intake->silent.count;) {
		enum reception reception = receive(intake->silent.items[i], out);
		if (reception == NOT_YET)
			i++;
		else
			hang_up(intake, i);
		if (reception == GREETING)
			return true;
	}
	return false;
}

/*
 * Each connection joins the queue, and the oldest that has spoken is served. So one process's
 * greetings keep their order.
 */
struct rt_error *rt_intake_next(struct rt_intake *intake, struct rt_arrival *out, bool *arrived)
{
	for (;;) {
		RT_CLEANUP(rt_close_fd)
		int connection =
			accept4(intake->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		int code = connection < 0 ? errno : 0;
		if (connection >= 0) {
			if (intake->silent.count == MOST_SILENT)
				hang_up(intake, 0);
			RT_TRY(watch(intake, connection));
			RT_TRY(RT_VECTOR_PUSH(&intake->silent, connection));
			rt_take_fd(&connection);
		}
		*arrived = receive_from_silent(intake, out);
		if (*arrived || code == EAGAIN || code == EINVAL)
			return NULL;
		if (code && code != ECONNABORTED)
			return rt_error_system(code, "cannot accept a traced process");
	}
}
