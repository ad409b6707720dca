/* Asks ringtraced, and waits for each answer. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "proto/service.pb-c.h"

#define RT_DEFAULT_SOCKET "/run/ringtrace/socket"

struct rt_client;

/* RINGTRACE_SOCKET, or else the default. */
const char *rt_client_socket_name(void);

/* `host` is HOST:PORT, or NULL for the local socket. */
RT_MUST_CHECK struct rt_error *rt_client_open(const char *host, struct rt_client **out);
void rt_client_close(struct rt_client *client);
RT_DEFINE_CLEANUP(struct rt_client, rt_client_close)

/*
 * Sets the request's version. A Failure becomes the error, with its code; any other response is of
 * the request's kind. The caller frees *response with rt_wire_free().
 */
RT_MUST_CHECK struct rt_error *rt_client_call(struct rt_client *client, Rt__Request *request,
					      Rt__Response **response);

/* The two halves of a call, so that several small requests may be under way. */
RT_MUST_CHECK struct rt_error *rt_client_send(struct rt_client *client, Rt__Request *request);
RT_MUST_CHECK struct rt_error *
rt_client_receive(struct rt_client *client, Rt__Request__KindCase kind, Rt__Response **response);

/* Reads exactly `size` of the bytes that follow a ReadResponse. */
RT_MUST_CHECK struct rt_error *rt_client_read(struct rt_client *client, void *bytes, size_t size);

/* After an `inquire`: the caller closes the local socket, and makes no more calls. */
int rt_client_take_socket(struct rt_client *client);

struct rt_key;

/*
 * Makes the user's key if they have none, and pins the key that `host` proves to hold. Fails if
 * another is pinned for it.
 */
RT_MUST_CHECK struct rt_error *rt_client_enrol(const char *host, struct rt_key *own_key,
					       struct rt_key *host_key);

/* A request of the kind `KIND`, whose `member` is `message`. */
#define RT_REQUEST(KIND, member, message)                                  \
	(&(Rt__Request){PROTOBUF_C_MESSAGE_INIT(&rt__request__descriptor), \
			.kind_case = RT__REQUEST__KIND_##KIND, .member = (message)})
