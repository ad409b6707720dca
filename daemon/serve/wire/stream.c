#include "serve/wire/stream.h"

#include <dlfcn.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/sendfile.h>

#include "base/cleanup.h"
#include "collect/launch/installed.h"

enum {
	/* Small enough to stay in the cache, and to leave the loop free for others. */
	TLS_CHUNK = 64 << 10,
	PLAIN_CHUNK = 256 << 10,
};

struct rt_error *rt_identity_open(struct rt_identity *identity, const char *path, bool create)
{
	char file[PATH_MAX];
	RT_TRY(rt_find_installed("../../daemon/serve", "libringtrace-tls.so", file));
	void *module = dlopen(file, RTLD_NOW);
	identity->tls = module ? dlsym(module, "rt_tls_module") : NULL;
	if (!identity->tls)
		return rt_error_new("cannot load TLS: %s", dlerror());
	return identity->tls->open(path, create, &identity->key, &identity->handle);
}

void rt_identity_close(struct rt_identity *identity)
{
	if (identity->handle)
		identity->tls->close(RT_TAKE(identity->handle));
}

struct rt_error *rt_stream_secure(struct rt_stream *stream, const struct rt_identity *identity,
				  bool as_server, rt_key_judge *judge, void *context)
{
	setsockopt(stream->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	stream->tls = identity->tls;
	stream->session =
		stream->tls->begin(identity->handle, stream->fd, as_server, judge, context);
	return stream->session ? NULL : rt_error_no_memory();
}

ssize_t rt_stream_handshake(struct rt_stream *stream)
{
	return stream->tls->handshake(stream->session, &stream->awaited);
}

ssize_t rt_stream_read(struct rt_stream *stream, void *bytes, size_t size)
{
	if (stream->session)
		return stream->tls->read(stream->session, bytes, size, &stream->awaited);
	stream->awaited = POLLIN;
	return recv(stream->fd, bytes, size, 0);
}

ssize_t rt_stream_write(struct rt_stream *stream, const void *bytes, size_t size)
{
	if (stream->session)
		return stream->tls->write(stream->session, bytes, MIN(size, TLS_CHUNK),
					  &stream->awaited);
	stream->awaited = POLLOUT;
	return send(stream->fd, bytes, size, MSG_NOSIGNAL);
}

ssize_t rt_stream_write_file(struct rt_stream *stream, int file, uint64_t offset, uint64_t size)
{
	if (!stream->session) {
		stream->awaited = POLLOUT;
		return sendfile(stream->fd, file, &(off_t){(off_t)offset}, MIN(size, PLAIN_CHUNK));
	}
	uint8_t chunk[TLS_CHUNK];
	ssize_t got = pread(file, chunk, MIN(size, sizeof(chunk)), (off_t)offset);
	return got > 0 ? rt_stream_write(stream, chunk, got) : got;
}

void rt_stream_close(struct rt_stream *stream)
{
	if (stream->session)
		stream->tls->end(RT_TAKE(stream->session));
	rt_close_fd(&stream->fd);
}
