/* Changing the code of a process while none of its threads runs. Only a guardian does this. */
#pragma once

#include "instrument/address_space.h"

struct rt_halt_job {
	/*
	 * Unless NULL: where a thread, or code that a signal has interrupted, is to go on from
	 * `address`. That must work whether or not `act` follows.
	 */
	uint64_t (*move)(void *context, uint64_t address);
	/* Called once all have been moved. */
	void (*act)(void *context);
	void *context;
};

/* After an error, `act` has not been called. The mappings of `space` must be recent. */
RT_MUST_CHECK struct rt_error *rt_halt(const struct rt_address_space *space,
				       const struct rt_halt_job *job);
