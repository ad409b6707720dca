/* A collector parses what traced programs give it, so it keeps its descriptors and little else. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Call it before any thread starts. No file can then grow past `file_bytes`. */
RT_MUST_CHECK struct rt_error *rt_give_up_rights(uint64_t file_bytes);

/* Puts every thread under the filter. `uring_fd`, unless it is -1, is the one ring it may use. */
RT_MUST_CHECK struct rt_error *rt_confine(int uring_fd);
