/* A listening socket, whose connections go to admission. */
#pragma once

#include "base/cleanup.h"
#include "serve/admission.h"

struct rt_listener;

/* `name` is as in RINGTRACE_SOCKET. Every user may connect. */
RT_MUST_CHECK struct rt_error *rt_listen_locally(struct rt_admission *admission, const char *name,
						 struct rt_listener **out);

/* `address` is HOST:PORT. */
RT_MUST_CHECK struct rt_error *rt_listen_on_network(struct rt_admission *admission,
						    const char *address, struct rt_listener **out);

/* Takes a socket that systemd passed. */
RT_MUST_CHECK struct rt_error *rt_listen_on_inherited(struct rt_admission *admission, int fd,
						      struct rt_listener **out);

/* Admits every local caller who is waiting. */
void rt_listener_catch_up(struct rt_listener *listener);

bool rt_listener_is_local(const struct rt_listener *listener);

/* Removes the socket's file, if it made one. */
void rt_listener_close(struct rt_listener *listener);
RT_DEFINE_CLEANUP(struct rt_listener, rt_listener_close)
