/* Putting the original code back into a running process, whoever patched it. For a guardian. */
#pragma once

#include "instrument/address_space.h"

/* Each stops the process only if it has such patches. */
RT_MUST_CHECK struct rt_error *rt_unpatch_all(struct rt_address_space *space);
RT_MUST_CHECK struct rt_error *rt_unpatch_muted(struct rt_address_space *space);
