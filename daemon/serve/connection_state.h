/* What admission.c, which lets a caller in, shares with connection.c, which serves them. */
#pragma once

#include <sys/queue.h>

#include "serve/access.h"
#include "serve/connection.h"
#include "serve/loop.h"
#include "serve/service.h"
#include "serve/wire/stream.h"

TAILQ_HEAD(rt_connection_list, rt_connection);

struct rt_connection {
	struct rt_service *service;
	struct rt_connection_list *list;
	TAILQ_ENTRY(rt_connection) link;
	struct rt_stream stream;
	struct rt_watch watch;
	struct rt_timer deadline;

	/* Admission's own. `key` is that of a caller on the network. */
	struct rt_admission *admission;
	struct rt_key key;
	struct rt_caller caller;

	enum {
		RT_ARRIVING,
		RT_READING,
		RT_ANSWERING,
		RT_SENDING
	} phase;
	/* The request's prefix; then the request, or the reply. `done` counts within either. */
	uint32_t length;
	uint8_t *bytes;
	size_t size, done;
	int file;
	uint64_t file_offset, file_left;
};

/* Takes `fd`, joins the end of `list`, and starts the deadline. NULL means out of memory. */
struct rt_connection *rt_connection_new(struct rt_service *service, struct rt_connection_list *list,
					int fd);

/* After any of these the connection may be gone. */

/* Calls `ready` with the connection when its stream can go on. */
void rt_connection_await(struct rt_connection *connection, void (*ready)(void *connection));
/* Begins to read requests. */
void rt_connection_serve(struct rt_connection *connection);
/* Says why, if that can be done at once, and closes it. Consumes `why`. */
void rt_connection_refuse(struct rt_connection *connection, struct rt_error *why);
void rt_connection_close(struct rt_connection *connection);
