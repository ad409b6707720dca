/* The locks of another process's dynamic loader. */
#pragma once

#include "instrument/address_space.h"

/* The address of the first, a recursive mutex that dlopen holds throughout; or 0. */
uintptr_t rt_find_loader_locks(const struct rt_address_space *space);

/* Whether a thread holds any of them just now. */
bool rt_loader_is_busy(const struct rt_address_space *space, uintptr_t locks);
