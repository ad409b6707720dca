#include "collect/roster/intake.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"

enum {
	/* An agent greets at once. Only others stay silent, and must not use up our descriptors. */
	MOST_SILENT = 512,
	USUAL_FILE_LIMIT = 1024,
	/* Greetings that we have received hold our descriptors. */
	MOST_ARRIVALS = 4096,
	SHARE_OF_DESCRIPTORS = 8,
	/* Enough to receive one more greeting, and to act on any. */
	SPARE_DESCRIPTORS = 16,
};

static struct rt_error *watch(struct rt_intake *intake, int fd)
{
	if (epoll_ctl(intake->poll_fd, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){.events = EPOLLIN}) < 0)
		return rt_error_system(errno, "cannot watch a socket");
	return NULL;
}

struct rt_error *rt_arrival_check(const struct rt_arrival *arrival)
{
	const struct rt_greeting *greeting = &arrival->greeting;
	if (greeting->version != RT_RING_VERSION || greeting->features & ~RT_KNOWN_FEATURES)
		return rt_error_new("its agent is from another version of ringtrace; restart it");
	if (greeting->error)
		return rt_error_advise(
			rt_error_system((int)greeting->error, "it cannot make a ring"),
			greeting->error == EMFILE
				? "raise its limit on descriptors (ulimit -n)"
				: "raise its limits on file size and memory (ulimit -f, -v)");
	if (arrival->fd < 0)
		return rt_error_new("its ring did not arrive; raise the limit on open files");
	return NULL;
}

/*
 * Each greeting holds a descriptor. Once a user has more on their way than the program's limit on
 * open files, the kernel lets it pass none of its own.
 */
static int queue_for(rlim_t file_limit)
{
	return (int)MIN(file_limit / 4 * 3, SOMAXCONN);
}

void rt_door_fit(const struct rt_door *door, rlim_t file_limit)
{
	listen(door->listener, queue_for(file_limit));
}

struct rt_error *rt_door_open(struct rt_door *door)
{
	return rt_door_open_as(door, "@ringtrace-");
}

struct rt_error *rt_door_open_as(struct rt_door *door, const char *prefix)
{
	door->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	uint64_t random[2];
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return rt_error_system(errno, "cannot get random numbers");
	snprintf(door->name, sizeof(door->name), "%s%016" PRIx64, prefix, random[0]);
	door->ticket = random[1] ?: 1;
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(door->name, &address);
	if (door->listener < 0 || bind(door->listener, (struct sockaddr *)&address, length) < 0 ||
	    listen(door->listener, queue_for(USUAL_FILE_LIMIT)) < 0)
		return rt_error_system(errno, "cannot listen on the socket %s", door->name);
	return NULL;
}

void rt_door_close(struct rt_door *door)
{
	rt_close_fd(&door->listener);
}

struct rt_error *rt_intake_open(struct rt_intake *intake, int listener, uid_t uid)
{
	*intake = (struct rt_intake){
		.poll_fd = epoll_create1(EPOLL_CLOEXEC),
		.listener = listener,
		.uid = uid,
		.file_limit = (int)sysconf(_SC_OPEN_MAX),
	};
	if (intake->poll_fd < 0)
		return rt_error_system(errno, "cannot watch sockets");
	return listener < 0 ? NULL : watch(intake, listener);
}

void rt_intake_close(struct rt_intake *intake)
{
	RT_VECTOR_EACH (caller, &intake->silent)
		close(caller->fd);
	rt_vector_free(&intake->silent);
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

static enum reception receive(const struct rt_silent_caller *caller, struct rt_arrival *out)
{
	*out = (struct rt_arrival){.peer = caller->peer, .connection = -1};
	if (rt_receive_with_fd(caller->fd, &out->greeting, sizeof(out->greeting), &out->fd) < 0)
		return errno == EAGAIN ? NOT_YET : NO_GREETING;
	if (out->greeting.magic != RT_HANDSHAKE_MAGIC) {
		rt_close_fd(&out->fd);
		return NO_GREETING;
	}
	if (out->greeting.type == RT_GREETING_PATCH || out->greeting.type == RT_GREETING_SWITCHES)
		out->connection = fcntl(caller->fd, F_DUPFD_CLOEXEC, 0);
	return GREETING;
}

static void hang_up(struct rt_intake *intake, size_t at)
{
	struct rt_silent_caller *callers = intake->silent.items;
	/* A child between fork and exec may hold a copy, which would keep it in the set. */
	epoll_ctl(intake->poll_fd, EPOLL_CTL_DEL, callers[at].fd, NULL);
	close(callers[at].fd);
	RT_VECTOR_REMOVE(&intake->silent, at, 1);
}

static size_t least_welcome(const struct rt_intake *intake)
{
	for (size_t i = 0; i < intake->silent.count; i++) {
		if (intake->silent.items[i].peer.uid != intake->uid)
			return i;
	}
	return 0;
}

struct rt_error *rt_intake_adopt(struct rt_intake *intake, int connection)
{
	RT_CLEANUP(rt_close_fd) int fd = connection;
	struct rt_silent_caller caller = {.fd = fd};
	socklen_t size = sizeof(caller.peer);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller.peer, &size) < 0)
		return rt_error_system(errno, "cannot tell who a traced process is");
	if (intake->silent.count == MOST_SILENT)
		hang_up(intake, least_welcome(intake));
	RT_TRY(RT_VECTOR_RESERVE(&intake->silent, intake->silent.count + 1));
	RT_TRY(watch(intake, fd));
	intake->silent.items[intake->silent.count++] = caller;
	rt_take_fd(&fd);
	return NULL;
}

static bool receive_from_silent(struct rt_intake *intake, struct rt_arrival *out)
{
	for (size_t i = 0; i < intake->silent.count;) {
		enum reception reception = receive(&intake->silent.items[i], out);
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
static struct rt_error *receive_next(struct rt_intake *intake, struct rt_arrival *out,
				     bool *arrived)
{
	for (;;) {
		int connection = accept4(intake->listener, NULL, NULL, SOCK_CLOEXEC);
		int code = connection < 0 ? errno : 0;
		if (connection >= 0)
			RT_TRY(rt_intake_adopt(intake, connection));
		*arrived = receive_from_silent(intake, out);
		if (*arrived || code == EAGAIN || code == EINVAL || intake->listener < 0)
			return NULL;
		if (!code || code == ECONNABORTED)
			continue;
		struct rt_error *err = rt_error_system(code, "cannot accept a traced process");
		return code == EMFILE
			       ? rt_error_advise(err, "raise the limit on them (ulimit -H -n)")
			       : err;
	}
}

/*
 * The kernel drops a passed descriptor for which we have no room. It gives out the highest numbers
 * last, and to look at them takes none from our other threads.
 */
static bool has_spare_descriptors(int limit)
{
	for (int fd = limit - SPARE_DESCRIPTORS; fd < limit; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			return false;
	}
	return true;
}

static bool may_receive(const struct rt_intake *intake)
{
	const size_t waiting = intake->arrivals.count;
	const size_t most = MIN(intake->file_limit / SHARE_OF_DESCRIPTORS + 1, MOST_ARRIVALS);
	return !waiting || (waiting < most && has_spare_descriptors(intake->file_limit));
}

static struct rt_error *receive_all(struct rt_intake *intake)
{
	for (bool arrived = true; arrived && may_receive(intake);) {
		RT_TRY(RT_VECTOR_RESERVE(&intake->arrivals, intake->arrivals.count + 1));
		RT_TRY(receive_next(intake, &intake->arrivals.items[intake->arrivals.count],
				    &arrived));
		intake->arrivals.count += arrived;
	}
	return NULL;
}

/* Receiving is far quicker than acting on a greeting, so the socket's short queue comes first. */
struct rt_error *rt_intake_next(struct rt_intake *intake, struct rt_arrival *out, bool *arrived)
{
	struct rt_error *err = receive_all(intake);
	*arrived = intake->arrivals.count > 0;
	if (!*arrived) {
		rt_vector_free(&intake->arrivals);
		return err;
	}
	rt_error_free(err);
	*out = intake->arrivals.items[0];
	RT_VECTOR_REMOVE(&intake->arrivals, 0, 1);
	return NULL;
}
