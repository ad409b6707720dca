/* The messages of proto/inquiry.proto on a stream socket, each framed as in a trace. */
#pragma once

#include "base/error.h"
#include "proto/inquiry.pb-c.h"

enum {
	RT_MAX_INQUIRY_BYTES = 64 << 10,
	RT_MAX_ANSWER_BYTES = 16 << 20,
	/* How long either end waits for the other to make any progress. */
	RT_LINE_PATIENCE_MS = 10000
};

/* Bare bytes, all of them. */
RT_MUST_CHECK struct rt_error *rt_line_write(int fd, const void *bytes, size_t size);
RT_MUST_CHECK struct rt_error *rt_line_read(int fd, void *bytes, size_t size);

RT_MUST_CHECK struct rt_error *rt_line_send(int fd, const ProtobufCMessage *message);

/*
 * `out` is the address of a pointer, which the caller frees with rt_message_free(). The error's
 * code is ECONNRESET if the other end has gone, and ETIMEDOUT if it is silent.
 */
RT_MUST_CHECK struct rt_error *rt_line_receive(int fd, const ProtobufCMessageDescriptor *type,
					       size_t most_bytes, void *out);
