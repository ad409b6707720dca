/* What the environment asked for, read once, as a program may change its environment later. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "proto/clock.h"
#include "proto/handshake.h"

struct rt_settings {
	struct sockaddr_un address;
	socklen_t address_length;
	uint64_t ticket, collector_uid, ring_bytes, waits, cycle_counter, takes_stacks;
	uint64_t takes_values, vetted_filters, no_waits;
	uint64_t patches, launcher, named_device, named_inode;
	bool is_attached;
	char flight[RT_MOST_FLIGHT_BYTES];
};

extern __attribute__((visibility("hidden"))) struct rt_settings rt_settings;

static inline uint64_t rt_now(void)
{
	return rt_ticks(rt_settings.cycle_counter);
}

/* False if nobody asked for a trace. */
bool rt_settings_read(void);

/* Replaces them all. False if the name is too long. */
bool rt_settings_parse(const char *socket_name, const char *text);
