#include "base/fd_passing.h"

#include <string.h>
#include <sys/socket.h>

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

/* Unpadded, so that the kernel passes one descriptor and closes any more. */
#define CONTROL_BYTES CMSG_LEN(sizeof(int))

ssize_t rt_send_with_fd(int socket, const void *bytes, size_t size, int fd)
{
	union control control = {.header = {CONTROL_BYTES, SOL_SOCKET, SCM_RIGHTS}};
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	const struct msghdr message = {
		.msg_iov = &(struct iovec){(void *)bytes, size},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = fd < 0 ? 0 : CONTROL_BYTES,
	};
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t rt_receive_with_fd(int socket, void *bytes, size_t size, int *fd)
{
	union control control = {.bytes = {0}};
	struct msghdr message = {
		.msg_iov = &(struct iovec){bytes, size},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CONTROL_BYTES,
	};
	ssize_t received = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	*fd = -1;
	if (control.header.cmsg_len == CONTROL_BYTES && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return received;
}
