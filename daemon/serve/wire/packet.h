/* The messages of proto/control.proto on their sockets. Nothing here waits. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "serve/wire/framing.h"

enum {
	/* Within what a socket takes by default. */
	RT_MAX_PACKET_BYTES = 160 << 10
};

struct rt_packet {
	uint8_t *bytes;
	size_t size;
};

/* The caller frees `out->bytes`. */
RT_MUST_CHECK struct rt_error *rt_packet_make(const ProtobufCMessage *message,
					      struct rt_packet *out);

/* Packs and sends. `fd` may be -1. */
RT_MUST_CHECK struct rt_error *rt_packet_send(int socket, const ProtobufCMessage *message, int fd);

/*
 * `out` is the address of a pointer, which stays NULL if nothing has come. The caller frees it with
 * rt_wire_free(), and closes `*fd`. Once the other end has gone, the error's code is EPIPE.
 */
RT_MUST_CHECK struct rt_error *rt_packet_receive(int socket, const ProtobufCMessageDescriptor *type,
						 void *out, int *fd);
