/* A connected socket, with or without TLS. */
#pragma once

#include "serve/wire/tls.h"

/* A private key, ready for use. A zeroed one is closed. */
struct rt_identity {
	const struct rt_tls *tls;
	struct rt_tls_identity *handle;
	struct rt_key key;
};

/* With `create`, a key is made if there is none at `path`. */
RT_MUST_CHECK struct rt_error *rt_identity_open(struct rt_identity *identity, const char *path,
						bool create);
void rt_identity_close(struct rt_identity *identity);

/* Zero it and set `fd`. With TLS, SIGPIPE must be ignored. */
struct rt_stream {
	int fd;
	const struct rt_tls *tls;
	struct rt_tls_session *session;
	/* After EAGAIN: POLLIN or POLLOUT. */
	uint32_t awaited;
};

/* Puts TLS on a TCP socket. The handshake is still to do. */
RT_MUST_CHECK struct rt_error *rt_stream_secure(struct rt_stream *stream,
						const struct rt_identity *identity, bool as_server,
						rt_key_judge *judge, void *context);

/* These are as in struct rt_tls. After EAGAIN, a write must be repeated with the same bytes. */
ssize_t rt_stream_handshake(struct rt_stream *stream);
ssize_t rt_stream_read(struct rt_stream *stream, void *bytes, size_t size);
ssize_t rt_stream_write(struct rt_stream *stream, const void *bytes, size_t size);

/* Writes some of the `size` bytes at `offset` of a file. 0 means that the file ends there. */
ssize_t rt_stream_write_file(struct rt_stream *stream, int file, uint64_t offset, uint64_t size);

void rt_stream_close(struct rt_stream *stream);
