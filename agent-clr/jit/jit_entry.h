/* Gathers what only the process can tell of a finished compilation, and writes its entry. */
#pragma once

#include <sys/uio.h>

#include "proto/jit.h"

/* The start of the runtime's MethodLoadVerbose event. The method's names follow. */
struct __attribute__((packed)) rt_method_loaded {
	uint64_t function, module, address;
	uint32_t size, token, flags;
};

enum {
	RT_LOADED_DYNAMIC = 0x1,
	RT_LOADED_GENERIC = 0x2,
	RT_LOADED_JITTED = 0x8,
	RT_LOADED_TIER_SHIFT = 7,
	RT_LOADED_TIER_MASK = 7,
};

/* `entry` comes with its times and its IL size. Call it within the event. */
void rt_jit_entry_write(struct rt_jit_entry *entry, const struct rt_method_loaded *event,
			uint32_t event_size, struct iovec decisions);
