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
