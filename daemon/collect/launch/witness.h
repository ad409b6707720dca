/*
 * A signal does not say whether it was sent to a process or to its whole group. So an idle child
 * stays in the group: what it got too, the command has got by itself.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct rt_witness {
	int fd;
};

/* Call it with the signals blocked, and before any thread starts. It ends when this process does.
 */
RT_MUST_CHECK struct rt_error *rt_witness_start(struct rt_witness *witness);

/* Whether it has been sent the signal since it was last asked. */
bool rt_witness_got(const struct rt_witness *witness, int signal);
