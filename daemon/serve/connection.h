/* One client's connection, as a request's handler sees it. It has one request open at a time. */
#pragma once

#include "base/error.h"
#include "proto/service.pb-c.h"

struct rt_connection;

/* Packs the answer to the open request, and sends it when the loop next runs. */
void rt_connection_reply(struct rt_connection *connection, const Rt__Response *response);

/* The same as a reply, followed by `size` bytes of the file `fd`, which it takes. */
void rt_connection_reply_file(struct rt_connection *connection, const Rt__Response *response,
			      int fd, uint64_t offset, uint64_t size);

/*
 * Replies at once, and serves the connection no more. Gives its socket, which the caller closes, or
 * -1 if the reply did not fit. Not with TLS.
 */
int rt_connection_hand_over(struct rt_connection *connection, const Rt__Response *response);

/* A response of the kind `KIND`, whose `member` is `message`. */
#define RT_RESPONSE(KIND, member, message)                                   \
	(&(Rt__Response){PROTOBUF_C_MESSAGE_INIT(&rt__response__descriptor), \
			 .kind_case = RT__RESPONSE__KIND_##KIND, .member = (message)})
