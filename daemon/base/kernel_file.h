/* Reads a short file of /proc or /sys, which the kernel gives in one piece. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Fills `text` with as much as fits, and a NUL. False, with no text, if there is nothing to read.
 */
RT_PRINTF(3) bool rt_read_kernel_file(char *text, size_t room, const char *path_format, ...);
