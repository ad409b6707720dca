/* Debian's servers, which are unpacked and never installed. See text.h for ownership. */
#pragma once

#include "support/text.h"

#define RT_NGINX rt_server_path("usr/sbin/nginx")
#define RT_REDIS(tool) rt_server_path("usr/bin/redis-" tool)

/* Of a file in their packages. */
const char *rt_server_path(const char *file);
