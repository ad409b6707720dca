#include "serve/wire/packet.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/fd_passing.h"

struct rt_error *rt_packet_make(const ProtobufCMessage *message, struct rt_packet *out)
{
	out->size = protobuf_c_message_get_packed_size(message);
	out->bytes = malloc(out->size);
	if (!out->bytes)
		return rt_error_no_memory();
	protobuf_c_message_pack(message, out->bytes);
	return NULL;
}

struct rt_error *rt_packet_send(int socket, const ProtobufCMessage *message, int fd)
{
	struct rt_packet packet;
	RT_TRY(rt_packet_make(message, &packet));
	int code = rt_send_with_fd(socket, packet.bytes, packet.size, fd) < 0 ? errno : 0;
	free(packet.bytes);
	return code ? rt_error_system(code, "cannot send a message") : NULL;
}

static ssize_t next_size(int socket)
{
	return recv(socket, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
}

struct rt_error *rt_packet_receive(int socket, const ProtobufCMessageDescriptor *type, void *out,
				   int *fd)
{
	*fd = -1;
	ssize_t size = next_size(socket);
	/* A reset is told once, ahead of all that was sent before it. */
	if (size < 0 && errno == ECONNRESET)
		size = next_size(socket);
	if (size < 0 && errno == EAGAIN)
		return NULL;
	if (size <= 0 || size > RT_MAX_PACKET_BYTES)
		return rt_error_system(size > 0 ? EMSGSIZE : EPIPE, "cannot receive a message");
	RT_CLEANUP(rt_free) uint8_t *bytes = malloc(size);
	if (!bytes)
		return rt_error_no_memory();
	if (rt_receive_with_fd(socket, bytes, size, fd) == size)
		return rt_wire_unpack(type, bytes, size, out);
	return errno == ECONNRESET ? NULL : rt_error_system(errno, "cannot receive a message");
}
