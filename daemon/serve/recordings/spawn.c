#include "serve/recordings/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "proto/handshake.h"
#include "serve/recordings/collector/child.h"
#include "serve/wire/packet.h"

enum {
	SOCKET_TYPE = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC,
	/* Daemons that come and go while a collector is stopped each leave a connection. */
	BACKLOG = 64
};

/* By way of the directory's descriptor, as the store's path may not fit in an address. */
static struct sockaddr_un address_of(const struct rt_store *store,
				     const struct rt_stored_trace *trace)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s",
		 rt_store_control_directory(store), rt_stored_id(trace));
	return address;
}

/* `fds` become the child's, from RT_CHILD_CONTROL_FD up. Gives an errno value. */
static int arrange(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
	/* In two steps, as one of them may have the number that another is to get. */
	int above = RT_CHILD_FD_END;
	for (int i = 0; i < count; i++)
		above = fds[i] >= above ? fds[i] + 1 : above;
	int code = 0;
	for (int i = 0; !code && i < count; i++)
		code = posix_spawn_file_actions_adddup2(actions, fds[i], above + i);
	for (int i = 0; !code && i < count; i++)
		code = posix_spawn_file_actions_adddup2(actions, above + i,
							RT_CHILD_CONTROL_FD + i);
	for (int fd = STDIN_FILENO; !code && fd < STDERR_FILENO; fd++)
		code = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
	return code
		       ?: posix_spawn_file_actions_addclosefrom_np(actions,
								   RT_CHILD_CONTROL_FD + count);
}

static struct rt_error *execute(const char *id, const int *fds, int count)
{
	RT_CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	RT_CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	/* Ctrl-C at a daemon in the foreground is not for its collectors. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	char *const arguments[] = {"ringtraced", "--" RT_COLLECTOR_OPTION, (char *)id, NULL};
	int code = arrange(&actions, fds, count)
			   ?: posix_spawn(&(pid_t){0}, "/proc/self/exe", &actions, &attributes,
					  arguments, environ);
	return code ? rt_error_system(code, "cannot start a collector") : NULL;
}

struct rt_error *rt_spawn_collector(const struct rt_store *store,
				    const struct rt_stored_trace *trace, const Rt__Order *start,
				    int file, int door, int *control)
{
	const struct sockaddr_un address = address_of(store, trace);
	RT_CLEANUP(rt_close_fd) int listener = socket(AF_UNIX, SOCKET_TYPE, 0);
	int ends[2];
	if (listener < 0 ||
	    bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, BACKLOG) < 0 || socketpair(AF_UNIX, SOCKET_TYPE, 0, ends) < 0)
		return rt_error_system(errno, "cannot make a collector's sockets");
	RT_CLEANUP(rt_close_fd) int ours = ends[0];
	RT_CLEANUP(rt_close_fd) int theirs = ends[1];
	RT_TRY(rt_packet_send(ours, &start->base, -1));
	const int fds[] = {theirs, listener, file, door};
	RT_TRY(execute(rt_stored_id(trace), fds, (int)RT_COUNT(fds) - (door < 0)));
	*control = rt_take_fd(&ours);
	return NULL;
}

struct rt_error *rt_find_collector(const struct rt_store *store,
				   const struct rt_stored_trace *trace, int *control)
{
	const struct sockaddr_un address = address_of(store, trace);
	RT_CLEANUP(rt_close_fd) int fd = socket(AF_UNIX, SOCKET_TYPE, 0);
	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return rt_error_system(errno == ECONNREFUSED || errno == ENOENT ? ESRCH : errno,
				       "cannot reach the collector of %s", rt_stored_id(trace));
	*control = rt_take_fd(&fd);
	return NULL;
}

void rt_forget_collector(const struct rt_store *store, const struct rt_stored_trace *trace)
{
	unlinkat(rt_store_control_directory(store), rt_stored_id(trace), 0);
}
