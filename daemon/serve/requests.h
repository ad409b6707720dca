/* What the daemon does for each request. To add one, add a row to the table in requests.c. */
#pragma once

#include "proto/service.pb-c.h"
#include "serve/access.h"
#include "serve/service.h"

struct rt_connection;

/* One request being answered. All of it is borrowed until the handler returns. */
struct rt_exchange {
	struct rt_service *service;
	struct rt_connection *connection;
	const struct rt_caller *caller;
	const Rt__Request *request;
};

/*
 * It replies once, or returns an error, which goes to the client as
 * a Failure. It must not block.
 */
typedef struct rt_error *rt_request_handler(const struct rt_exchange *exchange);

RT_MUST_CHECK struct rt_error *rt_request_dispatch(const struct rt_exchange *exchange);
