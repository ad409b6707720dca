/* Bytes on a Unix socket, with at most one descriptor. Neither waits; both fail as sendmsg does. */
#pragma once

#include <sys/types.h>

/* `fd` may be -1. */
ssize_t rt_send_with_fd(int socket, const void *bytes, size_t size, int fd);

/* The caller closes `*fd`, which is -1 if none came. */
ssize_t rt_receive_with_fd(int socket, void *bytes, size_t size, int *fd);
