/* The parts of a running daemon, which its main owns. */
#pragma once

#include "serve/config.h"

struct rt_service {
	struct rt_config config;
	struct rt_loop *loop;
	struct rt_store *store;
	struct rt_recordings *recordings;
	uint64_t started_ns;
	/* Hands every agent that has greeted the daemon so far to the recordings. */
	void (*catch_up)(struct rt_service *service);
};
