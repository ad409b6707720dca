/* HOST:PORT, as people write it. An IPv6 address goes in brackets. */
#pragma once

#include <netdb.h>

#include "base/cleanup.h"
#include "base/error.h"

struct rt_address {
	char host[256], port[8];
};

RT_MUST_CHECK struct rt_error *rt_address_parse(const char *text, struct rt_address *out);

/* The caller frees *out with freeaddrinfo(). An error's code is EAGAIN if it may pass. */
RT_MUST_CHECK struct rt_error *rt_address_resolve(const char *text, struct addrinfo **out);
RT_DEFINE_CLEANUP(struct addrinfo, freeaddrinfo)
