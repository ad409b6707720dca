/* Memory for stubs, where a 32-bit jump reaches all of their module. Use under the lock. */
#pragma once

#include "proto/stubs.h"

/* Readable and executable, and never writable. Gives 0, and sets errno, on failure. */
uintptr_t rt_map_near(const struct rt_patch_offer *offer);
