#include "serve/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <systemd/sd-daemon.h>

#include "proto/handshake.h"
#include "serve/log.h"
#include "serve/wire/address.h"
#include "serve/wire/key_list.h"

enum {
	ACCEPTS_PER_TURN = 16,
	/* After running out of descriptors or memory. */
	PAUSE_NS = 1000000000,
	/* The kernel closes a killed daemon's io_uring, and so its sockets, a moment after it. */
	BIND_ATTEMPTS = 20,
	BIND_PAUSE_US = 25000,
};

struct rt_listener {
	struct rt_admission *admission;
	struct rt_watch watch;
	struct rt_timer pause;
	bool local;
	/* Empty unless there is a file to remove. */
	struct sockaddr_un made;
};

static void resume(void *context)
{
	struct rt_listener *listener = context;
	struct rt_loop *loop = listener->admission->service->loop;
	struct rt_error *err = rt_loop_watch(loop, &listener->watch, POLLIN);
	if (err)
		rt_loop_after(loop, &listener->pause, PAUSE_NS);
	rt_log_error(LOG_ERR, err);
}

static void accept_up_to(struct rt_listener *listener, int most)
{
	struct rt_loop *loop = listener->admission->service->loop;
	for (int i = 0; i < most; i++) {
		int fd = accept4(listener->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0) {
			rt_admit(listener->admission, fd, !listener->local);
			continue;
		}
		if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
			rt_log_error(LOG_ERR, rt_error_system(errno, "cannot take a connection"));
			rt_loop_unwatch(loop, &listener->watch);
			rt_loop_after(loop, &listener->pause, PAUSE_NS);
		}
		return;
	}
}

static void accept_some(void *context)
{
	accept_up_to(context, ACCEPTS_PER_TURN);
}

void rt_listener_catch_up(struct rt_listener *listener)
{
	if (listener->local)
		accept_up_to(listener, SOMAXCONN + 1);
}

static struct rt_error *announce(const struct rt_listener *listener)
{
	union {
		struct sockaddr any;
		struct sockaddr_un local;
		char ended[sizeof(struct sockaddr_un) + 1];
	} address = {.ended = ""};
	socklen_t length = sizeof(address.local);
	if (getsockname(listener->watch.fd, &address.any, &length) < 0)
		return rt_error_system(errno, "cannot find a socket's address");
	if (listener->local) {
		const char *path = address.local.sun_path;
		rt_log(LOG_INFO, "listening on %s%s", *path ? "" : "@", path + !*path);
		return NULL;
	}
	struct rt_admission *admission = listener->admission;
	if (!admission->host.handle)
		RT_TRY(rt_host_identity_open(&admission->service->config, true, &admission->host));
	struct rt_address name = {0};
	getnameinfo(&address.any, length, name.host, sizeof(name.host), name.port,
		    sizeof(name.port), NI_NUMERICHOST | NI_NUMERICSERV);
	bool brackets = address.any.sa_family == AF_INET6;
	rt_log(LOG_INFO, "listening on %s%s%s:%s with the key %s", brackets ? "[" : "", name.host,
	       brackets ? "]" : "", name.port, rt_key_format(&admission->host.key).text);
	return NULL;
}

/* Takes `fd`. */
static struct rt_error *start(struct rt_admission *admission, int fd, bool local,
			      struct rt_listener **out)
{
	RT_CLEANUP(rt_listener_close_at) struct rt_listener *listener = malloc(sizeof(*listener));
	if (!listener) {
		close(fd);
		return rt_error_no_memory();
	}
	*listener = (struct rt_listener){
		.admission = admission,
		.watch = {.fd = fd, .ready = accept_some, .context = listener},
		.pause = {.due = resume, .context = listener},
		.local = local,
	};
	RT_TRY(rt_loop_watch(admission->service->loop, &listener->watch, POLLIN));
	RT_TRY(announce(listener));
	*out = RT_TAKE(listener);
	return NULL;
}

static void remove_if_stale(const struct sockaddr_un *address, socklen_t length)
{
	struct stat file;
	RT_CLEANUP(rt_close_fd) int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	if (probe >= 0 && lstat(address->sun_path, &file) == 0 && S_ISSOCK(file.st_mode) &&
	    connect(probe, (const struct sockaddr *)address, length) < 0 && errno == ECONNREFUSED)
		unlink(address->sun_path);
}

/* Gives a descriptor, or a negative errno value. */
static int open_socket(const struct sockaddr *address, socklen_t length, bool may_be_absent)
{
	RT_CLEANUP(rt_close_fd)
	int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0)
		return -errno;
	if (may_be_absent && setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){1}, sizeof(int)) < 0)
		return -errno;
	for (int attempt = 0; bind(fd, address, length) < 0; attempt++) {
		if (errno != EADDRINUSE || attempt == BIND_ATTEMPTS)
			return -errno;
		if (attempt)
			usleep(BIND_PAUSE_US);
		if (address->sa_family == AF_UNIX)
			remove_if_stale((const struct sockaddr_un *)address, length);
	}
	return listen(fd, SOMAXCONN) < 0 ? -errno : rt_take_fd(&fd);
}

struct rt_error *rt_listen_locally(struct rt_admission *admission, const char *name,
				   struct rt_listener **out)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(name, &address);
	mode_t mask = umask(0111);
	int fd = length ? open_socket((struct sockaddr *)&address, length, false) : -ENAMETOOLONG;
	umask(mask);
	if (fd < 0)
		return rt_error_advise(rt_error_system(-fd, "cannot listen on %s", name),
				       "choose another socket with --socket");
	RT_TRY(start(admission, fd, true, out));
	(*out)->made = address;
	return NULL;
}

struct rt_error *rt_listen_on_network(struct rt_admission *admission, const char *address,
				      struct rt_listener **out)
{
	RT_CLEANUP(freeaddrinfo_at) struct addrinfo *found = NULL;
	RT_TRY(rt_address_resolve(address, &found));
	int fd = -EADDRNOTAVAIL;
	for (const struct addrinfo *at = found; at && fd < 0; at = at->ai_next)
		fd = open_socket(at->ai_addr, at->ai_addrlen, false);
	/* At boot the network may come later, and local callers must not wait for it. */
	if (found && fd == -EADDRNOTAVAIL) {
		rt_log(LOG_WARNING,
		       "this host does not have the address of %s, which is served once it does",
		       address);
		fd = open_socket(found->ai_addr, found->ai_addrlen, true);
	}
	if (fd < 0)
		return rt_error_system(-fd, "cannot listen on %s", address);
	return start(admission, fd, false, out);
}

struct rt_error *rt_listen_on_inherited(struct rt_admission *admission, int fd,
					struct rt_listener **out)
{
	bool local = sd_is_socket(fd, AF_UNIX, SOCK_STREAM, 1) > 0;
	if (!local && sd_is_socket_inet(fd, AF_UNSPEC, SOCK_STREAM, 1, 0) <= 0)
		return rt_error_new(
			"descriptor %d is not a listening stream socket; the socket unit "
			"needs ListenStream= and Accept=no",
			fd);
	if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return rt_error_system(errno, "cannot use the socket that systemd passed");
	return start(admission, fd, local, out);
}

bool rt_listener_is_local(const struct rt_listener *listener)
{
	return listener->local;
}

void rt_listener_close(struct rt_listener *listener)
{
	struct rt_loop *loop = listener->admission->service->loop;
	rt_loop_unwatch(loop, &listener->watch);
	rt_loop_cancel(loop, &listener->pause);
	if (*listener->made.sun_path)
		unlink(listener->made.sun_path);
	close(listener->watch.fd);
	free(listener);
}
