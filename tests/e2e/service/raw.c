#include "e2e/service/raw.h"

#include <unistd.h>

#include "e2e/service/shelf.h"
#include "proto/handshake.h"
#include "serve/wire/framing.h"

int rt_raw_connect(const char *socket_name)
{
	struct sockaddr_un address;
	socklen_t length = rt_socket_address(socket_name, &address);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	cr_assert(!connect(fd, (struct sockaddr *)&address, length));
	return fd;
}

void rt_raw_send(int fd, const ProtobufCMessage *message)
{
	uint8_t *bytes;
	size_t size;
	RT_MUST_WORK(rt_wire_pack(message, &bytes, &size));
	send(fd, rt_test_keep(bytes), size, MSG_NOSIGNAL);
}

static void *allocate(void *context, size_t size)
{
	(void)context;
	return rt_test_keep(malloc(size));
}

static void keep(void *context, void *memory)
{
	(void)context, (void)memory;
}

void *rt_raw_receive(int fd, const ProtobufCMessageDescriptor *type)
{
	uint32_t size;
	if (recv(fd, &size, sizeof(size), MSG_WAITALL) <= 0)
		return NULL;
	uint8_t *bytes = allocate(NULL, size);
	cr_assert(recv(fd, bytes, size, MSG_WAITALL) == size);
	void *message = protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, NULL},
						  size, bytes);
	cr_assert(message);
	return message;
}

void rt_expect_hang_up(int fd, const char *words)
{
	const Rt__Response *response = rt_raw_receive(fd, &rt__response__descriptor);
	cr_assert(response && response->kind_case == RT__RESPONSE__KIND_FAILURE, "no \"%s\"",
		  words);
	RT_EXPECT_CONTAINS(response->failure->message, words);
	cr_expect_null(rt_raw_receive(fd, &rt__response__descriptor));
	close(fd);
}
