#include "instrument/recorder_search.h"

#include <errno.h>
#include <limits.h>

#include "collect/live/desk.h"
#include "instrument/procfs.h"
#include "proto/handshake.h"

static bool is_ring(const struct rt_mapping *mapping)
{
	static const char any[] = "/memfd:" RT_RING_NAME, idle[] = "/memfd:" RT_IDLE_RING_NAME;
	return strncmp(mapping->path, any, strlen(any)) == 0 && strcmp(mapping->path, idle) != 0;
}

static struct rt_error *list_rings(pid_t pid, rt_numbers *inodes)
{
	RT_CLEANUP(rt_mappings_free) struct rt_mappings mappings = {0};
	RT_TRY(rt_mappings_read(pid, &mappings));
	RT_VECTOR_EACH (mapping, &mappings.list) {
		if (is_ring(mapping))
			RT_TRY(RT_VECTOR_PUSH(inodes, mapping->inode));
	}
	return NULL;
}

static bool maps_any(pid_t pid, const rt_numbers *wanted)
{
	RT_CLEANUP(rt_vector_free) rt_numbers rings = {0};
	if (wanted->count)
		rt_error_free(list_rings(pid, &rings));
	RT_VECTOR_EACH (ring, &rings) {
		RT_VECTOR_EACH (inode, wanted) {
			if (*ring == *inode)
				return true;
		}
	}
	return false;
}

/* Anyone may take such a name, so the kernel is asked who listens. */
static int connect_to_desk(const char *name, pid_t recorder)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(name, &address);
	RT_CLEANUP(rt_close_fd)
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct ucred peer;
	bool is_genuine =
		fd >= 0 && connect(fd, (struct sockaddr *)&address, length) == 0 &&
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0 &&
		peer.pid == recorder;
	return is_genuine ? rt_take_fd(&fd) : -1;
}

/* Tries the desks of `only` if that is not 0, and else of those who map one of `rings`. */
static struct rt_error *try_desks(pid_t only, const rt_numbers *rings, int *fd)
{
	RT_CLEANUP(rt_free) char *sockets = NULL;
	RT_TRY(rt_proc_read(getpid(), "net/unix", &sockets, NULL));
	for (char *rest = sockets, *line; *fd < 0 && (line = strsep(&rest, "\n"));) {
		const char *name = strstr(line, RT_DESK_NAME);
		long owner = name ? strtol(name + strlen(RT_DESK_NAME), NULL, 10) : 0;
		if (owner > 0 && owner <= INT_MAX &&
		    (owner == only || maps_any((pid_t)owner, rings)))
			*fd = connect_to_desk(name, (pid_t)owner);
	}
	return NULL;
}

struct rt_error *rt_connect_to_recorder(pid_t pid, int *fd)
{
	/* First, as a recorder may itself be running under another. */
	RT_TRY(try_desks(pid, &(rt_numbers){0}, fd));
	if (*fd >= 0)
		return NULL;
	RT_CLEANUP(rt_vector_free) rt_numbers rings = {0};
	struct rt_error *err = list_rings(pid, &rings);
	int code = err ? rt_error_code(err) : 0;
	if (err && code != ESRCH && code != EACCES)
		return err;
	rt_error_free(err);
	if (code == ESRCH)
		return rt_error_coded(ESRCH, "there is no process %d", pid);
	if (!code && !rings.count)
		return rt_error_coded(ENOENT, "process %d is not being recorded", pid);
	return try_desks(0, &rings, fd);
}
