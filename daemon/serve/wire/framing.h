/* A message on a stream: its size in 4 little-endian bytes, then that much protobuf. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"

enum {
	RT_PREFIX_BYTES = 4,
	RT_MAX_REQUEST_BYTES = 256 << 10,
	RT_MAX_RESPONSE_BYTES = 4 << 20,
	/* In each list of a StatusResponse, so that it fits. */
	RT_MAX_STATUS_ROWS = 4000,
};

/* Gives the prefix and the message. The caller frees *bytes. */
RT_MUST_CHECK struct rt_error *rt_wire_pack(const ProtobufCMessage *message, uint8_t **bytes,
					    size_t *size);

/* Takes no prefix, and memory in proportion to `size`. The caller frees with rt_wire_free(). */
RT_MUST_CHECK struct rt_error *rt_wire_unpack(const ProtobufCMessageDescriptor *type,
					      const uint8_t *bytes, size_t size, void *out);

/* `slot` is the address of a pointer to an unpacked message, or to NULL. Fits RT_CLEANUP. */
void rt_wire_free(void *slot);
